// OpenClaw, which needs Node 24. Set OPENCLAW_NODE to that binary if the benchmark runs on another.
//
//   npm install --ignore-scripts --prefix ~/openclaw openclaw@2026.9.6
//   export OPENCLAW=~/openclaw/node_modules/openclaw/openclaw.mjs
import type { Peer } from "./peer.ts";

const MODEL = "claude-sonnet-4-6";

export const openClaw: Peer = {
  name: "OpenClaw",
  variable: "OPENCLAW",
  configure({ program, telegram, model, users }) {
    const anthropic = {
      api: "anthropic-messages",
      baseUrl: model.url,
      apiKey: model.env.ANTHROPIC_API_KEY,
      models: [{ id: MODEL, name: MODEL, contextWindow: 200_000, maxTokens: 8192 }],
    };
    const config = {
      gateway: { mode: "local", bind: "loopback", auth: { mode: "token", token: "bench-gateway-token" } },
      // By default, all senders share one session.
      session: { dmScope: "per-channel-peer" },
      channels: {
        telegram: {
          botToken: telegram.env.TELEGRAM_BOT_TOKEN,
          apiRoot: telegram.url,
          dmPolicy: "allowlist",
          allowFrom: users,
          streaming: { mode: "off" },
          // With this set, it does not try a built-in address of Telegram's.
          network: { dnsResultOrder: "verbatim" },
        },
      },
      models: { providers: { anthropic }, mode: "replace", catalogRefresh: { enabled: false } },
      logging: { file: "~/openclaw.log" },
      // No calls home. Those that cannot be turned off end at the stand-in, which is no proxy.
      update: { checkOnStart: false },
      telemetry: { enabled: false },
      discovery: { mdns: { mode: "off" } },
      memory: { search: { provider: "none" } },
      proxy: { proxyUrl: model.url },
      // For speed: no queueing or debounce, no model calls beside the turn, a shorter prompt, and few plugins.
      messages: { inbound: { debounceMs: 0 } },
      agents: {
        defaults: {
          model: { primary: `anthropic/${MODEL}` },
          maxConcurrent: 256,
          typingMode: "never",
          heartbeat: { every: "0m" },
          utilityModel: "",
          skipBootstrap: true,
        },
      },
      plugins: {
        allow: ["anthropic", "memory-core", "telegram"],
        entries: { "memory-core": { config: { dreaming: { enabled: false } } } },
      },
    };
    return {
      command: [process.env.OPENCLAW_NODE ?? process.execPath, program, "gateway"],
      // The last saves a launcher process.
      env: {
        OPENCLAW_OFFLINE: "1",
        OPENCLAW_NO_AUTO_UPDATE: "1",
        OPENCLAW_DISABLE_BONJOUR: "1",
        OPENCLAW_NO_RESPAWN: "1",
      },
      files: { ".openclaw/openclaw.json": JSON.stringify(config) },
    };
  },
};
