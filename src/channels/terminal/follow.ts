import { recognise } from "../../chat/recognise.ts";
import type { Signal } from "../../db/signals.ts";
import type { Db } from "../../db/store.ts";
import type { HttpServices } from "../../http/route.ts";
import type { OwnChat } from "./channel.ts";
import { readAfter } from "./history.ts";
import { markWatched, WATCHED_FOR_MS } from "./watched.ts";
import type { ChatEvent } from "./wire.ts";

const BATCH_ROWS = 200;
/** A signal can be lost, and a run can end without one. */
const LOOK_AGAIN_MS = { busy: 250, idle: 3000 };
/** Whoever leaves the console's chat may be on their way to another of its pages, which then marks it again. */
const STILL_WATCHED_MS = { console: 5000, terminal: 0 };
/** A client that reads too slowly loses progress, never messages. */
const MAX_QUEUED_PROGRESS = 5000;

/** Everything that happens in a chat after a cursor, until the signal aborts or its person is removed. */
export async function* follow(
  { store, signals, progressSoFar }: HttpServices,
  at: OwnChat,
  cursor: string,
  signal: AbortSignal,
  lookAgainMs = LOOK_AGAIN_MS,
): AsyncGenerator<ChatEvent> {
  const isHere = ({ channel, chat }: { channel: string; chat: string }): boolean =>
    channel === at.channel && chat === at.chat;
  const progress = progressSoFar(at).map(toEvent);
  let busy = false;
  let due = true;
  let rouse = (): void => {};
  let timer: NodeJS.Timeout | undefined;
  function lookAgain(): void {
    due = true;
    rouse();
  }
  const stopListening = [
    signals.on("outbox", (heard) => isHere(heard) && lookAgain()),
    signals.on("progress", (heard) => {
      if (!isHere(heard.to)) return;
      if (progress.length < MAX_QUEUED_PROGRESS) progress.push(toEvent(heard));
      // Work has begun or ended, and the state with it.
      (heard.step.kind === "end" || !busy ? lookAgain : rouse)();
    }),
  ];
  signal.addEventListener("abort", lookAgain);

  let lastState = "";
  let watchedAtMs = -Infinity;
  try {
    while (!signal.aborted) {
      if (progress.length > 0) yield* progress.splice(0);
      else if (!due) await new Promise<void>((resolve) => (rouse = resolve));
      if (!due || signal.aborted) continue;
      due = false;

      const known = await recognise(store.db, { at, from: { userId: at.chat, name: "" } }, store.now());
      if (!known) return;
      if (performance.now() - watchedAtMs > WATCHED_FOR_MS / 3) {
        watchedAtMs = performance.now();
        await markWatched(store.db, at, WATCHED_FOR_MS);
        // Saying the state again keeps a proxy from closing an idle stream.
        lastState = "";
      }
      // Asked before the messages are read: work commits its last message with its end.
      busy = await isBusy(store.db, at);
      const state = { type: "state", busy, agent: known.agent.id } as const;
      const messages = await readAfter(store, at, cursor, BATCH_ROWS);
      // The last words of a stream go out before the answer that replaces them.
      yield* [...progress.splice(0), ...messages];
      cursor = messages.at(-1)?.cursor ?? cursor;
      if (messages.length === BATCH_ROWS) due = true;
      else if (JSON.stringify(state) !== lastState) {
        lastState = JSON.stringify(state);
        yield state;
      }
      clearTimeout(timer);
      timer = setTimeout(lookAgain, lookAgainMs[busy ? "busy" : "idle"]);
    }
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", lookAgain);
    for (const stop of stopListening) stop();
    // The mark lapses by itself if this fails, as it does when Deputy is stopping.
    await markWatched(store.db, at, STILL_WATCHED_MS[at.channel]).catch(() => {});
  }
}

function toEvent({ runId, step }: Extract<Signal, { topic: "progress" }>): ChatEvent {
  if (step.kind === "text") return { type: "text", runId, delta: step.delta };
  return step.kind === "status" ? { type: "status", runId, status: step.status } : { type: "end", runId };
}

/** Children count, since their sessions carry the address of the chat that began them. */
async function isBusy(db: Db, { channel, chat }: OwnChat): Promise<boolean> {
  const found = await db.$executeRaw`
    SELECT FROM runs JOIN sessions ON sessions.id = runs."sessionId"
    WHERE runs.status IN ('queued', 'running') AND sessions.channel = ${channel} AND sessions.chat = ${chat} LIMIT 1`;
  return found > 0;
}
