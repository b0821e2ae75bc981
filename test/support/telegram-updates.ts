// How the Bot API hands updates to a bot: by long polling with offsets, or to a webhook.
import { EventEmitter, once } from "node:events";
import type { ServerResponse } from "node:http";
import { setTimeout } from "node:timers/promises";
import { type Params, Refusal } from "./telegram-rules.ts";

const WEBHOOK_RETRY_MS = 100;

export type RawUpdate = { update_id: number } & Record<string, unknown>;

export class Updates {
  /** Not yet confirmed, so delivered again and again. */
  pending: RawUpdate[] = [];
  nextId = 5000;
  webhook: { url: string; secret?: string } | undefined;
  #allowed: string[] = [];
  #posting = false;
  readonly #events = new EventEmitter();

  add(kind: string, payload: unknown): RawUpdate {
    const update = { update_id: this.nextId++, [kind]: payload };
    if (this.#allowed.length === 0 || this.#allowed.includes(kind)) this.pending.push(update);
    this.#events.emit("wake");
    void this.#post();
    return update;
  }

  async poll(params: Params, res: ServerResponse): Promise<RawUpdate[]> {
    if (this.webhook) throw new Refusal(409, "Conflict: can't use getUpdates method while webhook is active");
    this.#events.emit("wake", "other getUpdates request");
    this.#allow(params);
    this.pending = this.pending.filter((update) => update.update_id >= Number(params.offset ?? 0));
    if (this.pending.length === 0 && params.timeout) {
      const over = new AbortController();
      const timer = globalThis.setTimeout(() => over.abort(), Number(params.timeout) * 1000);
      res.once("close", () => over.abort());
      const [rival] = await once(this.#events, "wake", { signal: over.signal }).catch(() => []);
      clearTimeout(timer);
      if (rival) throw new Refusal(409, `Conflict: terminated by ${rival}`);
    }
    return this.pending.slice(0, Number(params.limit ?? 100));
  }

  setWebhook(params: Params & { url?: string; secret_token?: string }): true {
    this.webhook = params.url ? { url: params.url, secret: params.secret_token } : undefined;
    if (params.drop_pending_updates) this.pending = [];
    if (this.webhook) this.#events.emit("wake", "setWebhook request");
    this.#allow(params);
    void this.#post();
    return true;
  }

  #allow({ allowed_updates: allowed }: Params): void {
    if (Array.isArray(allowed)) this.#allowed = allowed;
  }

  async #post(): Promise<void> {
    if (this.#posting) return;
    this.#posting = true;
    while (this.webhook && this.pending.length > 0) {
      const headers = {
        "content-type": "application/json",
        "x-telegram-bot-api-secret-token": this.webhook.secret ?? "",
      };
      const body = JSON.stringify(this.pending[0]);
      const response = await fetch(this.webhook.url, { method: "POST", headers, body }).catch(() => undefined);
      await response?.body?.cancel();
      if (response?.ok) this.pending.shift();
      else await setTimeout(WEBHOOK_RETRY_MS);
    }
    this.#posting = false;
  }
}
