import { setTimeout as sleep } from "node:timers/promises";
import type { Outgoing, Preview, Progress, Sent } from "../../outbox/channel.ts";
import { settledPart, splitAnswer } from "./answer.ts";
import { optional, toSendError } from "./api.ts";
import { type Draft, editedDraft, LiveMessage, type Stage, StreamedDraft } from "./draft.ts";
import { resumeAfter } from "./outbound.ts";
import { renderStatus } from "./render.ts";

const STREAM_INTERVAL_MS = 700;
const EDIT_INTERVAL_MS = 1500;
/** How long the answer waits for a draft to become it, before it is posted instead. */
const SETTLE_MS = 1000;

type Answer = Extract<Outgoing, { kind: "answer" }>;

export interface PreviewOptions {
  threaded: boolean;
  openStage: () => Promise<Stage>;
  send: (answer: Answer, resume: string) => AsyncIterable<Sent>;
}

/** Work in progress: the agent status with its stop button, one status line, and the answer as it grows. */
export class SlackPreview implements Preview {
  readonly intervalMs: number;
  readonly #options: PreviewOptions;
  #stage: Stage | undefined;
  /** Resolves to whether Slack took the status, which it does only from an app that is declared an agent. */
  #processing: Promise<boolean> | undefined;
  #statusLine: LiveMessage | undefined;
  #text = "";
  /** One for each piece of the answer. A draft leaves the list when it has become the answer. */
  #drafts: Draft[] = [];

  constructor(options: PreviewOptions) {
    this.#options = options;
    this.intervalMs = options.threaded ? STREAM_INTERVAL_MS : EDIT_INTERVAL_MS;
  }

  async show({ text, status }: Progress): Promise<void> {
    this.#stage ??= await this.#options.openStage();
    const stage = this.#stage;
    this.#processing ??= setStatus(stage, "processing");

    // Text that does not carry on from the last was a note before a tool call.
    if (!text.startsWith(this.#text) && this.#drafts.length > 0) {
      await this.#removeDrafts();
      // Stopping a stream ends the status too.
      this.#processing = this.#processing.then((taken) => taken && setStatus(stage, "processing"));
    }
    this.#text = text;

    if (text.trim() !== "" || !status) {
      await Promise.all([this.#removeStatusLine(), this.#grow(stage, text)]);
    } else {
      this.#statusLine ??= new LiveMessage(stage);
      await this.#statusLine.show(renderStatus(status));
    }
  }

  /** From the first piece that cannot be finished in place, the rest is posted, and `clear` removes its drafts. */
  async *finish(answer: Answer): AsyncIterable<Sent> {
    const pieces = splitAnswer(answer.markdown);
    for (const [index, piece] of pieces.entries()) {
      const draft = this.#drafts[0];
      const messageId =
        draft && (await Promise.race([optional(draft.settle(piece)), sleep(SETTLE_MS, undefined, { ref: false })]));
      if (!messageId) return yield* this.#options.send(answer, String(index));
      this.#drafts.shift();
      yield { messageId, ...resumeAfter(index, pieces.length) };
    }
  }

  async clear(): Promise<void> {
    await Promise.all([this.#removeDrafts(), this.#removeStatusLine()]);
    if (this.#stage && (await this.#processing)) await setStatus(this.#stage, "active");
  }

  async #grow(stage: Stage, text: string): Promise<void> {
    const pieces = splitAnswer(settledPart(text));
    for (const [index, piece] of pieces.entries()) {
      this.#drafts[index] ??= stage.thread ? new StreamedDraft(stage, stage.thread) : editedDraft(stage);
      const draft = this.#drafts[index];
      // The next piece is not begun until this one is whole, or the two could end up out of order.
      if (index + 1 < pieces.length && (await optional(draft.settle(piece)))) continue;
      return draft.grow(piece);
    }
  }

  async #removeDrafts(): Promise<void> {
    await Promise.all(this.#drafts.splice(0).map((draft) => draft.remove()));
  }

  async #removeStatusLine(): Promise<void> {
    const line = this.#statusLine;
    this.#statusLine = undefined;
    await line?.remove();
  }
}

/** False if the status is certainly not showing. Slack has agent sessions only in threads. */
async function setStatus({ client, channel, thread }: Stage, status: "processing" | "active"): Promise<boolean> {
  if (!thread) return false;
  try {
    await client.agents.sessions.setStatus({ channel_id: channel, thread_ts: thread, status });
    return true;
  } catch (error) {
    return toSendError(error).failure.kind === "unavailable";
  }
}
