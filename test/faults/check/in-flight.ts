// How long a gateway can still be busy with a message that a chat already shows.
import type { History, Shown } from "../history.ts";
import { answersIn, marksIn } from "../words.ts";

/** Nothing is in flight for longer than this, even if nothing shows that it is over. */
export const LONGEST_FLIGHT_MS = 30_000;
/** A preview's removal waits this long for an edit that hangs, or to be tried again. */
export const RETRY_MS = 6000;
/** For what happens at once, but waits its turn for a connection or the CPU. */
const HEAD_START_MS = 1000;
/** Deputy takes at least this long to notice silence, so a shorter crash left no dead connection behind. */
const SHORTEST_SILENCE_MS = 3000;
/** After a silence, one statement can wait this long on a dead connection while others get through. */
const DEAD_CONNECTIONS_MS = 6000;

/** An answer that took its draft's place was sent by an edit. */
export const sentAt = ({ at, editedAt = at }: Shown) => editedAt;

/** By each mark. */
export const timesSaid = ({ said }: History) =>
  new Map(said.flatMap(({ text, at }) => marksIn(text).map((mark) => [mark, at] as const)));

export const crashesIn = ({ crashes, slowSpells }: History) => [...crashes, ...slowSpells];

export type StepClock = (sent: number) => number;

/**
 * Gives the time by which a gateway has surely taken the one step that follows a send: to record it, or to remove a
 * draft. That is when Deputy has received and answered a later message, from anyone, which takes many such steps.
 * So the time stretches by itself on a slow machine, and for as long as Postgres is away.
 */
export function stepClock(history: History): StepClock {
  const { shown, crashes } = history;
  const saidAt = timesSaid(history);
  const exchanges = shown
    .flatMap((reply) => answersIn(reply.text).map((mark) => ({ from: saidAt.get(mark) ?? 0, to: sentAt(reply) })))
    .sort((a, b) => a.to - b.to);
  const silences = crashes.filter(({ from, to }) => to - from >= SHORTEST_SILENCE_MS);
  return (sent) => {
    const stalls = silences.flatMap(({ from, to }) => (from <= sent ? to + DEAD_CONNECTIONS_MS : []));
    const after = Math.max(sent + HEAD_START_MS, ...stalls);
    return Math.min(exchanges.find(({ from }) => from >= after)?.to ?? Infinity, sent + LONGEST_FLIGHT_MS);
  };
}

/** In a private chat on Telegram, a draft is not a message, and goes by itself. */
export const keepsDrafts = ({ people }: History, chat: string) =>
  !people.some(({ id, messenger }) => id === chat && messenger === "telegram");
