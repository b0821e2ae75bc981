// ZeroClaw, which needs Rust 1.96 to build. The package of that name on PyPI is something else.
//
//   cargo install --locked zeroclaw@0.8.7 --no-default-features --features agent-runtime,channel-telegram
//   export ZEROCLAW=~/.cargo/bin/zeroclaw
import type { Peer } from "./peer.ts";

export const zeroClaw: Peer = {
  name: "ZeroClaw",
  variable: "ZEROCLAW",
  configure({ program, telegram, model, users }) {
    const config = `
      schema_version = 3

      [providers.models.anthropic.bench]
      uri = "${model.url}"
      api_key = "${model.env.ANTHROPIC_API_KEY}"
      model = "claude-sonnet-4-6"

      [channels]
      cli = false
      max_concurrent_per_channel = 64 # The most that it takes.
      ack_reactions = false

      [channels.telegram.bench]
      enabled = true
      api_base_url = "${telegram.url}"
      bot_token = "${telegram.env.TELEGRAM_BOT_TOKEN}"

      [peer_groups.team]
      channel = "telegram"
      agents = ["main"]
      external_peers = ${JSON.stringify(users)}

      [risk_profiles.usual]
      level = "supervised"

      [agents.main]
      enabled = true
      model_provider = "anthropic.bench"
      risk_profile = "usual"
      channels = ["telegram.bench"]
      precheck.enabled = false # Saves a model call before a turn.

      [memory]
      auto_save = false # Saves a model call after a turn. The conversation is still stored.
    `;
    return {
      command: [program, "channel", "start"],
      // Any call home ends at the stand-in, which is no proxy.
      env: { HTTPS_PROXY: model.url, NO_PROXY: "127.0.0.1" },
      files: { ".zeroclaw/config.toml": config },
    };
  },
};
