// The checker: a pure function of what the outside servers saw, and the audit.
import type { History } from "../history.ts";
import { answered, inOrder } from "./answers.ts";
import { approved, atMostOnce, offeredWithinAuthority, ranWithinAuthority } from "./calls.ts";
import { draftsRemoved, statusLinesRemoved } from "./drafts.ts";
import { type StepClock, stepClock } from "./in-flight.ts";
import { noticesOnlyWhenOwed, tapsAnsweredOnce } from "./notices.ts";
import { outcomesTold } from "./outcomes.ts";
import { keptPrivate } from "./privacy.ts";
import { repeatsOnlyWhenHidden } from "./repeats.ts";
import { nothingStuck, staysTakenOver } from "./runs.ts";

/** Each gives one sentence for every breach. */
const GUARANTEES = {
  answered,
  inOrder,
  repeatsOnlyWhenHidden,
  noticesOnlyWhenOwed,
  tapsAnsweredOnce,
  draftsRemoved,
  statusLinesRemoved,
  atMostOnce,
  approved,
  offeredWithinAuthority,
  ranWithinAuthority,
  keptPrivate,
  nothingStuck,
  staysTakenOver,
  outcomesTold,
  onePoller: ({ pollConflicts }) => pollConflicts.map((at) => `Two gateways polled Telegram at ${at}.`),
  validRequests: ({ invalidRequests }) => invalidRequests,
} satisfies Record<string, (history: History, doneBy: StepClock) => string[]>;

export type Guarantee = keyof typeof GUARANTEES;

/** The breaches of each guarantee that has any. */
export function check(history: History): Partial<Record<Guarantee, string[]>> {
  const doneBy = stepClock(history);
  const found = Object.entries(GUARANTEES).map(([name, breaches]) => [name, breaches(history, doneBy)] as const);
  return Object.fromEntries(found.filter(([, breaches]) => breaches.length > 0));
}
