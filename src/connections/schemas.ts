import * as z from "zod";
import { ToolPattern } from "../authority/names.ts";

const Effect = z.enum(["read", "write", "irreversible"]);

export const HttpUrl = z
  .url({ protocol: /^https?$/, abort: true })
  .max(2000)
  .refine((url) => !/^[^/]*\/\/[^/?#]*@/.test(url), "a user name or password belongs in headers, not in the URL");

/** `openapi` holds either a URL or a document's text. */
export const isUrl = (value: unknown): value is string => typeof value === "string" && /^https?:/i.test(value);

const word = z
  .string()
  .max(16_000)
  .regex(/^[^\0]*$/, "expected no NUL");

function table<Value extends z.ZodType>(
  key: z.ZodString,
  value: Value,
  maxEntries: number,
): z.ZodRecord<z.ZodString, Value> {
  return z
    .record(key, value)
    .refine((entries) => Object.keys(entries).length <= maxEntries, `expected at most ${maxEntries} entries`);
}

export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]{1,200}$/;
export const HEADER_VALUE = /^[\t\x20-\x7e]*$/;

const headerValue = word.regex(HEADER_VALUE, "expected printable ASCII on one line");

/** Stands for a stored secret. */
export const MASK = "********";

export const Credentials = z.object({
  headers: table(
    z.string().regex(HEADER_NAME, "expected a header's name, with no space or colon"),
    headerValue,
    50,
  ).optional(),
  env: table(
    z.string().regex(/^[A-Za-z_][\w.-]{0,199}$/, "expected a variable's name, such as API_KEY"),
    word,
    100,
  ).optional(),
});
/** `tokens` are a login's, as they lie within the rest. */
export type Credentials = z.output<typeof Credentials> & { tokens?: string[] };

/** Stands for a login's token, in `tokenHeader` and in the values of `env`. */
export const TOKEN = "{token}";

const OAuth = z
  .strictObject({
    clientId: headerValue
      .min(1)
      .optional()
      .describe("Of a client registered by hand. Without it, Deputy registers itself."),
    clientSecret: headerValue.min(1).optional(),
    scopes: z
      .array(z.string().regex(/^[!#-[\]-~]{1,500}$/, "expected one scope"))
      .max(200)
      .optional(),
    authorizationUrl: HttpUrl.optional().describe("With tokenUrl, for a service that does not say where to sign in."),
    tokenUrl: HttpUrl.optional(),
    revocationUrl: HttpUrl.optional(),
  })
  .refine(({ clientId, clientSecret }) => clientId || !clientSecret, "clientSecret goes only with clientId")
  .refine(({ authorizationUrl, tokenUrl }) => !authorizationUrl === !tokenUrl, "authorizationUrl goes with tokenUrl");

export const MAX_EFFECTS = 1000;

export const Definition = z.object({
  url: HttpUrl.optional().describe("An MCP server's endpoint, for Streamable HTTP or the older SSE."),
  command: word.min(1).optional().describe("A program that speaks MCP on its standard input and output."),
  args: z.array(word).max(200).optional(),
  cwd: word.min(1).optional().describe("The folder that the program starts in. An empty one of its own by default."),
  openapi: z
    .union([z.string().min(1), z.record(z.string(), z.unknown())])
    .optional()
    .describe("An OpenAPI or Swagger document in JSON or YAML, or its URL."),
  baseUrl: HttpUrl.optional().describe("Where the REST API is, if not at the document's first server."),
  trustAnnotations: z.boolean().optional().describe("Believe what an MCP server says of its tools' effects."),
  effects: table(ToolPattern, Effect, MAX_EFFECTS).optional().describe("Effects, by a glob on the tool's full name."),
  timeoutSeconds: z.number().positive().max(600).optional().describe("How long a call may take. 60 by default."),
  login: z.enum(["shared", "personal"]).optional().describe("Whose account calls are made with. `shared` by default."),
  oauth: OAuth.optional().describe("Sign in with OAuth. An MCP server that demands it needs no setting."),
  tokenHeader: headerValue
    .regex(/^[\w-]{1,200}: *.*\{token\}/, `expected a header such as "Authorization: token ${TOKEN}"`)
    .optional()
    .describe("How a pasted token is sent."),
});
export type Definition = z.output<typeof Definition>;

// With no underscore in an id, two connections can never make the same `<id>_<name>`.
export const ConnectionId = z
  .string()
  .regex(/^[a-z0-9][a-z0-9-]{0,39}$/, "expected 1 to 40 lower-case letters, digits or dashes");

const settings = { id: ConnectionId, ...Definition.shape, ...Credentials.shape };

const ConnectionStatus = z.object({
  reachable: z.boolean().describe("As its latest call, test or save found it."),
  downSince: z.iso.datetime().optional(),
  lastError: z
    .object({ text: z.string(), at: z.iso.datetime() })
    .optional()
    .describe("Of a call or test that got no answer."),
  mustSignIn: z.array(z.string()).describe("The people whose login it no longer accepts."),
});
export type ConnectionStatus = z.output<typeof ConnectionStatus>;

const reported = z.object({
  tools: z.array(
    z.object({
      name: z.string(),
      description: z.string(),
      effect: Effect,
      ifTrusted: Effect.optional().describe("Its effect by its server's label, if that would change it."),
    }),
  ),
  status: ConnectionStatus,
  warnings: z.array(z.string()),
  takesLogin: z.boolean().optional().describe("Someone must sign in to it."),
  revision: z.string().describe("Changes with its address or credentials, masked as they are."),
  createdAt: z.iso.datetime(),
});

export const KINDS = ["url", "command", "openapi"] as const;
const GOES_WITH = [
  ["args", ["command"]],
  ["cwd", ["command"]],
  ["env", ["command"]],
  ["headers", ["url", "openapi"]],
  ["baseUrl", ["openapi"]],
  ["oauth", ["url", "openapi"]],
  ["tokenHeader", ["url", "openapi"]],
] as const;

const isBlank = (value: unknown): boolean => Object.keys(value ?? {}).length === 0;

/** What a record reports is accepted and ignored, so that it can be posted again as it came. */
export const ConnectionInput = z
  .strictObject({ ...settings, ...reported.partial().shape })
  .superRefine((input, context) => {
    if (KINDS.filter((kind) => input[kind] !== undefined).length !== 1) {
      context.addIssue({ code: "custom", message: "expected exactly one of url, command and openapi" });
      return;
    }
    for (const [field, kinds] of GOES_WITH) {
      if (isBlank(input[field]) || kinds.some((kind) => input[kind] !== undefined)) continue;
      context.addIssue({ code: "custom", path: [field], message: `goes only with ${kinds.join(" or ")}` });
    }
  });
export type ConnectionInput = z.input<typeof ConnectionInput>;

/** Its secrets are masked. */
export const ConnectionRecord = z.object({ ...settings, ...reported.shape });
export type ConnectionRecord = z.output<typeof ConnectionRecord>;
