// The Bot API over HTTP: the token, request bodies, file downloads and injected faults.
import type { IncomingMessage, ServerResponse } from "node:http";
import { serve } from "./serve.ts";
import { BOT, type BotApi } from "./telegram-api.ts";
import { Limits } from "./telegram-limits.ts";
import { type Params, Refusal } from "./telegram-rules.ts";

export const TOKEN = `${BOT.id}:${"stand-in-token".padEnd(35, "x")}`;

export interface Call {
  method: string;
  params: Params;
  /** Unset until it has been answered. */
  status?: number;
  /** It took effect, and its answer never arrived. */
  lost?: true;
}

export interface Fault {
  /** Any method, if not given. */
  method?: string | RegExp;
  chat?: number;
  /** `hang` never answers; `lost` carries the call out and then drops the connection. */
  status: number | "hang" | "lost";
  description?: string;
  retryAfter?: number;
  times?: number;
}

export async function serveBotApi(api: BotApi) {
  const calls: Call[] = [];
  const faults: (Fault & { times: number })[] = [];
  const limits = new Limits();

  function takeFault({ method, params }: Call): Fault | undefined {
    const fault = faults.find(
      (f) =>
        f.times > 0 &&
        (f.method instanceof RegExp ? f.method.test(method) : (f.method ?? method) === method) &&
        (f.chat === undefined || f.chat === Number(params.chat_id)),
    );
    if (fault) fault.times--;
    return fault;
  }

  async function answer(call: Call, token: string | undefined, res: ServerResponse): Promise<unknown> {
    if (token !== TOKEN) throw new Refusal(401, "Unauthorized");
    const { status, description = "Injected fault", retryAfter = 1 } = takeFault(call) ?? {};
    if (status === "hang") return new Promise(() => {});
    if (status === 429)
      throw new Refusal(429, `Too Many Requests: retry after ${retryAfter}`, { retry_after: retryAfter });
    if (typeof status === "number") throw new Refusal(status, description);
    limits.enforce(call.method, Number(call.params.chat_id));
    const result = await api.call(call.method, call.params, res);
    if (status === "lost") {
      call.lost = true;
      res.destroy();
    }
    return result;
  }

  const server = await serve(async (req, res, body) => {
    const [, isFile, token, method = ""] = /^(\/file)?\/bot([^/]*)\/(?:files\/)?(.*)$/.exec(req.url ?? "") ?? [];
    if (isFile) {
      const data = token === TOKEN ? api.files.get(method) : undefined;
      return res.writeHead(data ? 200 : 404).end(data);
    }
    const call: Call = { method, params: readParams(req, body) };
    calls.push(call);
    const reply = await answer(call, token, res).then(
      (result) => ({ ok: true, result, error_code: undefined }),
      (error: unknown) => {
        if (!(error instanceof Refusal)) throw error;
        return { ok: false, error_code: error.status, description: error.message, parameters: error.parameters };
      },
    );
    call.status = reply.error_code ?? 200;
    return res.writeHead(call.status, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  return {
    ...server,
    calls,
    limits,
    fail: (fault: Fault): void => void faults.push({ ...fault, times: fault.times ?? 1 }),
  };
}

/** grammY's multipart bodies leave file names unquoted, which `Response.formData` refuses. */
function readParams(req: IncomingMessage, body: Buffer): Params {
  if (req.headers["content-type"] === "application/x-www-form-urlencoded") return readForm(body.toString());
  const [, boundary] = req.headers["content-type"]?.split("boundary=") ?? [];
  if (!boundary) return body.length > 0 ? JSON.parse(body.toString()) : {};
  const params: Params = {};
  for (const part of body.toString("latin1").split(`--${boundary}`)) {
    const [head, name, filename] = /^\r\n[^\r]*?name="(\w+)"(?:;filename=(.*)\r\n.*)?\r\n\r\n/.exec(part) ?? [];
    if (!head || !name) continue;
    const data = Buffer.from(part.slice(head.length, -2), "latin1");
    if (filename) params[name] = { name: Buffer.from(filename, "latin1").toString(), data };
    else params[name] = /entities|^reply_/.test(name) ? JSON.parse(data.toString()) : data.toString();
  }
  return params;
}

/** In a form, whatever is not text is written as JSON. */
function readForm(form: string): Params {
  const isJson = (name: string, value: string) => name !== "text" && /^([[{]|(-?\d+|true|false)$)/.test(value);
  const fields = [...new URLSearchParams(form)];
  return Object.fromEntries(fields.map(([name, value]) => [name, isJson(name, value) ? JSON.parse(value) : value]));
}
