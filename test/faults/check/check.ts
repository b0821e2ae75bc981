// The checker: a pure function of what the outside servers saw, and the audit.
import type { History } from "../history.ts";
import { answered, inOrder } from "./answers.ts";
import { approved, atMostOnce, offeredWithinAuthority, ranWithinAuthority } from "./calls.ts";
import { draftsRemoved } from "./drafts.ts";
import { outcomesTold } from "./outcomes.ts";
import { keptPrivate } from "./privacy.ts";
import { repeatsOnlyWhenHidden } from "./repeats.ts";
import { nothingStuck, staysTakenOver } from "./runs.ts";

/** Each gives one sentence for every breach. */
const GUARANTEES = {
  answered,
  inOrder,
  repeatsOnlyWhenHidden,
  draftsRemoved,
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
} satisfies Record<string, (history: History) => string[]>;

export type Guarantee = keyof typeof GUARANTEES;

/** The breaches of each guarantee that has any. */
export function check(history: History): Partial<Record<Guarantee, string[]>> {
  const found = Object.entries(GUARANTEES).map(([name, breaches]) => [name, breaches(history)] as const);
  return Object.fromEntries(found.filter(([, breaches]) => breaches.length > 0));
}
