import { setTimeout as sleep } from "node:timers/promises";
import type { Signal } from "../db/signals.ts";
import { MINUTE_MS } from "../time/time.ts";
import type { Address, Preview, Progress } from "./channel.ts";

/** An answer that is whole by then is better sent once than previewed. */
const FIRST_TEXT_MS = 50;
const FIRST_SIGN_OF_WORK_MS = 300;
const KEEP_ALIVE_MS = 4000;
/** A worker that died sends no end. */
export const ABANDONED_MS = 10 * MINUTE_MS;
/** The end of a run can be heard just before its answer is read from the outbox. */
const END_GRACE_MS = 1000;
/** How long an answer waits for a preview's call in flight before it goes out on its own. */
const HANDOVER_MS = 250;

type Step = Extract<Signal, { topic: "progress" }>["step"];

interface Setting {
  to: Address;
  open(): Preview;
  /** Whether the chat has messages on their way, or is waiting out a rate limit. */
  chatIsBusy(): boolean;
  /** Whether the chat is still that of the person who is being answered. */
  mayShow(): Promise<boolean>;
  /** Tries `attempt` until it returns true, after those of the previews that have waited longer. */
  inTurn(attempt: () => boolean): void;
  /** The run has gone quiet, and no answer is coming for the preview. */
  onLapse(): void;
}

/** Paces one run's preview: one call at a time, always with the latest progress. */
export class LivePreview {
  readonly to: Address;
  readonly #setting: Setting;
  #preview: Preview;
  #shown = false;
  #state: "live" | "ended" | "stopped" = "live";
  #progress: Progress = { text: "" };
  #heardAtMs = 0;
  /** The channel's pace forbids a call before then. */
  #quietUntilMs = 0;
  #dueAtMs = Infinity;
  #timer: NodeJS.Timeout | undefined;
  #call: Promise<void> | undefined;

  constructor(setting: Setting) {
    this.to = setting.to;
    this.#setting = setting;
    this.#preview = setting.open();
  }

  hear(step: Step, replyTo?: string): void {
    this.#heardAtMs = Date.now();
    if (step.kind === "end") {
      this.#halt("ended");
      this.#timer = setTimeout(() => this.#setting.onLapse(), END_GRACE_MS);
      return;
    }
    this.#state = "live";
    const shown = step.kind === "text" ? { text: this.#progress.text + step.delta } : { text: "", status: step.status };
    this.#progress = { ...shown, replyTo };
    this.#schedule(step.kind === "text" ? FIRST_TEXT_MS : FIRST_SIGN_OF_WORK_MS);
  }

  /** Starts afresh below a message that has just been sent, so that the answer does not end up above it. */
  moveDown(): void {
    if (!this.#shown) return;
    this.clear();
    this.#preview = this.#setting.open();
    this.#schedule(FIRST_SIGN_OF_WORK_MS);
  }

  stop(): void {
    this.#halt("stopped");
  }

  /** How the answer can take the preview's place, unless a call that is still in flight would hold it up. */
  async finisher(): Promise<Preview["finish"]> {
    if (!this.#shown || !this.#preview.finish) return undefined;
    if (this.#call) await Promise.race([this.#call, sleep(HANDOVER_MS)]);
    return this.#call ? undefined : this.#preview.finish.bind(this.#preview);
  }

  clear(): void {
    const preview = this.#preview;
    if (this.#shown) this.#enqueue(() => preview.clear());
    this.#shown = false;
  }

  #halt(state: "ended" | "stopped"): void {
    clearTimeout(this.#timer);
    this.#dueAtMs = Infinity;
    this.#state = state;
  }

  #schedule(inMs: number): void {
    const dueAtMs = Math.max(Date.now() + inMs, this.#quietUntilMs);
    if (this.#state !== "live" || dueAtMs >= this.#dueAtMs) return;
    clearTimeout(this.#timer);
    this.#dueAtMs = dueAtMs;
    this.#timer = setTimeout(() => this.#setting.inTurn(this.#show), dueAtMs - Date.now());
  }

  /** Returns false if it must be tried again. */
  readonly #show = (): boolean => {
    if (this.#state !== "live") return true;
    if (Date.now() - this.#heardAtMs > ABANDONED_MS) {
      this.#setting.onLapse();
      return true;
    }
    const [preview, progress] = [this.#preview, this.#progress];
    // A preview must neither overtake what the outbox holds for its chat, nor spend the chat's rate limit ahead of it.
    if (this.#call || this.#setting.chatIsBusy() || preview.takeTurn?.(progress) === false) return false;

    this.#dueAtMs = Infinity;
    // A bare sign of work must not hold back the first words.
    if (progress.text || progress.status || this.#quietUntilMs > 0)
      this.#quietUntilMs = Date.now() + preview.intervalMs;
    this.#shown = true;
    this.#enqueue(async () => {
      // A draft that came after the answer would stay in view.
      if ((await this.#setting.mayShow()) && this.#state !== "stopped") await preview.show(progress);
    });
    this.#schedule(KEEP_ALIVE_MS);
    return true;
  };

  #enqueue(work: () => Promise<void>): void {
    const call = (this.#call ?? Promise.resolve())
      .then(work)
      .catch(() => {})
      .finally(() => {
        if (this.#call === call) this.#call = undefined;
      });
    this.#call = call;
  }
}
