import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { Refusal } from "./slack-content.ts";
import type { FakeWorkspace, Params } from "./slack-workspace.ts";

export const BOT_TOKEN = "xoxb-test";
export const APP_TOKEN = "xapp-test";

export const manifest = JSON.parse(
  readFileSync(new URL("../../docs/slack-manifest.json", import.meta.url), "utf8"),
) as {
  oauth_config: { scopes: { bot: string[] } };
  settings: { event_subscriptions: { bot_events: string[] } };
  features: { slash_commands: { command: string }[] };
};

const SCOPE_BY_METHOD: [RegExp, string][] = [
  [/^chat\./, "chat:write"],
  [/^agents\./, "assistant:write"],
  [/^users\.info/, "users:read"],
  [/^files\.info/, "files:read"],
  [/^files\..*Upload/, "files:write"],
  [/^conversations\.open/, "im:write"],
  [/^conversations\.info/, "channels:read"],
  [/^conversations\.replies/, "channels:history"],
];
const CALLS_PER_MINUTE: Record<string, number> = {
  "chat.startStream": 20,
  "chat.stopStream": 20,
  "chat.update": 50,
  "chat.appendStream": 100,
};

export interface Failure {
  method: string;
  /** An HTTP status. 200 answers a bare `ok` and does nothing. */
  status?: number;
  /** One of Slack's error codes. */
  error?: string;
  retryAfter?: number;
  /** Once, unless told. */
  times?: number;
  /** How many calls succeed first. */
  after?: number;
  /** The call takes effect, and only its answer is lost. */
  applied?: boolean;
  /** The call is never answered. */
  hang?: boolean;
}

/** The HTTP side of the Web API: tokens, scopes, rate limits, files and planned failures. */
export class ApiServer {
  readonly calls: { method: string; params: Params; at: number; error?: string }[] = [];
  readonly failures: Failure[] = [];
  /** The app is installed from the manifest that Deputy ships. */
  readonly scopes = new Set(manifest.oauth_config.scopes.bot);
  /** Slack takes about one message a second in a channel, and short bursts. Most tests talk far faster than people. */
  limitsPosts = false;
  readonly #workspace: FakeWorkspace;

  constructor(workspace: FakeWorkspace) {
    this.#workspace = workspace;
  }

  async handle(req: IncomingMessage, res: ServerResponse, body: Buffer): Promise<unknown> {
    const [, area, name = ""] = (req.url ?? "").split("/");
    const token = req.headers.authorization?.replace("Bearer ", "");
    if (area === "api") return this.#call(name, Object.fromEntries(new URLSearchParams(body.toString())), token, res);

    const file = this.#workspace.files.get(name);
    if (!file) return res.writeHead(404).end();
    if (area === "upload") {
      const form = await new Response(body, {
        headers: { "content-type": req.headers["content-type"] ?? "" },
      }).formData();
      file.data = Buffer.from(await (form.get("body") as Blob).arrayBuffer());
      return res.end("OK");
    }
    if (token !== BOT_TOKEN || !this.scopes.has("files:read")) {
      return res
        .writeHead(200, { "content-type": "text/html; charset=utf-8" })
        .end("<!DOCTYPE html><title>Sign in</title>");
    }
    return res.writeHead(200, { "content-type": file.mediaType ?? "application/octet-stream" }).end(file.data);
  }

  #call(method: string, params: Params, token: string | undefined, res: ServerResponse): unknown {
    const call: (typeof this.calls)[number] = { method, params, at: Date.now() };
    this.calls.push(call);
    const failure = this.#plannedFailure(method) ?? this.#rateLimit(method, params);
    if (failure?.hang) return undefined;
    let answer: object = {};
    try {
      if (!failure || failure.applied) answer = this.#run(method, params, token) ?? {};
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      call.error = error.message;
    }
    const status = failure?.status ?? (failure?.retryAfter === undefined ? 200 : 429);
    if (failure)
      call.error = failure.error ?? (status === 200 ? undefined : status === 429 ? "ratelimited" : `${status}`);
    return res
      .writeHead(status, {
        "content-type": "application/json",
        "x-oauth-scopes": [...this.scopes].join(","),
        ...(status === 429 && { "retry-after": String(failure?.retryAfter ?? 1) }),
      })
      .end(JSON.stringify(call.error ? { ok: false, error: call.error } : { ok: true, ...answer }));
  }

  #run(method: string, params: Params, token: string | undefined): object | void {
    const opensSocket = method === "apps.connections.open";
    if (token !== (opensSocket ? APP_TOKEN : BOT_TOKEN)) throw new Refusal("invalid_auth");
    if (opensSocket) return { url: `${this.#workspace.url.replace("http", "ws")}/socket` };
    const scope = SCOPE_BY_METHOD.find(([pattern]) => pattern.test(method))?.[1];
    if (scope && !this.scopes.has(scope)) throw new Refusal("missing_scope");
    const run = this.#workspace.methods[method];
    if (!run) throw new Refusal("unknown_method");
    return run(params);
  }

  #plannedFailure(method: string): Failure | undefined {
    const failure = this.failures.find((one) => one.method === method && one.times !== 0);
    if (!failure) return undefined;
    if (failure.after) {
      failure.after--;
      return undefined;
    }
    failure.times = (failure.times ?? 1) - 1;
    return failure;
  }

  #rateLimit(method: string, { channel }: Params): Failure | undefined {
    if (method === "chat.postMessage" && this.limitsPosts) {
      const posts = this.calls.filter((call) => call.method === method && call.params.channel === channel);
      const recent = posts.filter((call) => !call.error && call.at > Date.now() - 8000);
      return recent.length > 8 ? { method, retryAfter: 1 } : undefined;
    }
    const limit = CALLS_PER_MINUTE[method];
    if (!limit) return undefined;
    const recent = this.calls.filter((call) => call.method === method && !call.error && call.at > Date.now() - 60_000);
    return recent.length > limit ? { method, retryAfter: 30 } : undefined;
  }
}
