// Hermes Agent. 0.19.0 is its last release on PyPI; later ones come from its own installer.
//
//   python3 -m venv ~/hermes
//   ~/hermes/bin/pip install 'hermes-agent[anthropic]==0.19.0' 'python-telegram-bot[webhooks]==22.6' aiohttp==3.14.1
//   export HERMES=~/hermes/bin/hermes
import type { Peer } from "./peer.ts";

export const hermes: Peer = {
  name: "Hermes Agent",
  variable: "HERMES",
  configure({ program, telegram, model, users }) {
    const config = {
      model: {
        provider: "custom",
        api_mode: "anthropic_messages",
        base_url: model.url,
        api_key: model.env.ANTHROPIC_API_KEY,
        default: "claude-sonnet-4-6",
        context_length: 200_000,
      },
      platforms: { telegram: { enabled: true, typing_indicator: false, extra: { base_url: `${telegram.url}/bot` } } },
      // No downloads.
      security: { tirith_enabled: false, allow_lazy_installs: false },
      model_catalog: { enabled: false },
      // For speed: no model calls or background work beside the turn itself.
      auxiliary: { title_generation: { enabled: false } },
      memory: { nudge_interval: 0 },
      skills: { creation_nudge_interval: 0 },
      curator: { enabled: false },
      kanban: { dispatch_in_gateway: false },
      agent: { environment_probe: false },
      onboarding: { profile_build: "off" },
    };
    return {
      command: [program, "gateway", "run"],
      env: {
        TELEGRAM_BOT_TOKEN: telegram.env.TELEGRAM_BOT_TOKEN,
        TELEGRAM_ALLOWED_USERS: users.join(),
        // Without a home chat, it sends every new user a notice.
        TELEGRAM_HOME_CHANNEL: "1",
        // It searches for spare Telegram addresses unless it has one. This one is reserved for examples, and unused.
        TELEGRAM_FALLBACK_IPS: "233.252.0.1",
        HERMES_TELEGRAM_DISABLE_FALLBACK_IPS: "1",
        // How long it waits for the rest of a split message. It takes nothing lower.
        HERMES_TELEGRAM_TEXT_BATCH_DELAY_SECONDS: "0.08",
      },
      files: {
        ".hermes/config.yaml": JSON.stringify(config),
        // Until it has a list of models on disk, it keeps trying to fetch one.
        ".hermes/models_dev_cache.json": JSON.stringify({ anthropic: { models: {} } }),
      },
    };
  },
};
