import * as z from "zod";

const text = z.string().trim().optional();
const baseUrl = z
  .url({ protocol: /^https?$/ })
  .transform((url) => url.replace(/\/+$/, ""))
  .optional();
const proxyUrl = z
  .string()
  .trim()
  .transform((address) => (address.includes("://") ? address : `http://${address}`))
  .pipe(z.url({ protocol: /^(https?|socks(5h?)?)$/, error: "expected an http://, https:// or socks5:// address" }))
  .optional();
const headerValue = z
  .string()
  .trim()
  .regex(/^[!-~]+$/, "expected a key, without spaces")
  .optional();
const whole = z.coerce.number().int().min(0);
const modelRef = z
  .string()
  .regex(/^(claude|openai|cursor)\/.+$/, "expected claude/<model>, openai/<model> or cursor/<model>");
const TOO_SHORT = "expected at least 16 characters";

/** Everything Deputy reads from its environment. `docs/configuration.md` describes each name. */
export const Environment = z.object({
  DEPUTY_HOME: z.string(),
  DEPUTY_HOST: z.string().default("127.0.0.1"),
  DEPUTY_PORT: whole.max(65_535).default(3100),
  DEPUTY_WORKER_PORT: whole.max(65_535).optional(),
  DEPUTY_PUBLIC_URL: baseUrl,
  DEPUTY_API_TOKEN: z.string().trim().min(16, TOO_SHORT),
  // Not trimmed: every key is derived from it exactly as it was first given.
  DEPUTY_SECRET: z.string().min(16, TOO_SHORT),
  DEPUTY_ADOPT_SECRET: text,
  DEPUTY_LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
  DEPUTY_WORKER_SLOTS: whole.min(1).default(200),
  DATABASE_URL: z
    .string()
    .trim()
    .regex(/^postgres(ql)?:\/\/|^\w+\s*=/, "expected postgresql://user:password@host/database")
    .optional(),
  REDIS_URL: z.url({ protocol: /^rediss?$/ }).optional(),
  HTTPS_PROXY: proxyUrl,
  HTTP_PROXY: proxyUrl,
  NO_PROXY: text,

  TELEGRAM_BOT_TOKEN: text,
  TELEGRAM_API_ROOT: baseUrl,
  TELEGRAM_WEBHOOK_URL: z.url().optional(),
  TELEGRAM_WEBHOOK_SECRET: z
    .string()
    .regex(/^[\w-]{1,256}$/, "expected 1 to 256 letters, digits, dashes or underscores")
    .optional(),
  TELEGRAM_RICH_MESSAGES: z.stringbool().default(true),
  SLACK_BOT_TOKEN: text,
  SLACK_APP_TOKEN: text,
  SLACK_SIGNING_SECRET: text,
  SLACK_API_URL: baseUrl,

  ANTHROPIC_API_KEY: text,
  ANTHROPIC_BASE_URL: baseUrl,
  ANTHROPIC_WORKSPACE_ID: text,
  OPENAI_API_KEY: text,
  OPENAI_BASE_URL: baseUrl,
  OPENAI_API: z.enum(["responses", "chat"]).optional(),
  CURSOR_API_KEY: text,
  DEPUTY_MODEL: modelRef.optional(),
  DEPUTY_FALLBACK_MODEL: modelRef.optional(),
  DEPUTY_TRANSCRIPTION_MODEL: z.string().default("gpt-transcribe"),

  SEARXNG_URL: baseUrl,
  BRAVE_API_KEY: headerValue,
  TAVILY_API_KEY: headerValue,

  PROMPT_BUDGET_TOKENS: whole.default(2000),
  HISTORY_BUDGET_TOKENS: whole.min(500).default(100_000),
  INTENT_MIN_PROMPT_TOKENS: whole.default(1500),
  TYPESAFE_API_KEY: text,
  TYPESAFE_BASE_URL: baseUrl,
});

export type Config = z.output<typeof Environment>;
