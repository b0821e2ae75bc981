// Notices that do not say what they are about. Two that are alike may both be owed, so each needs a reason of its own.
import { groupBy } from "../../../src/db/group-by.ts";
import { type AuditEvent, chatsOf, type History, type Shown } from "../history.ts";
import { IRREVERSIBLE } from "../rules.ts";
import {
  answersIn,
  isBatchNotice,
  isFailure,
  isLateOutcome,
  isRefusal,
  isUnknownOutcome,
  isUnmarked,
  PATIENCE_MS,
  toolIn,
} from "../words.ts";
import { eventsIn, failedTurns, heldBatches, lateOutcomes, lostOutcomes, ofRuns, timeOf } from "./audit.ts";
import { LONGEST_FLIGHT_MS, type StepClock, sentAt, timesSaid } from "./in-flight.ts";
import { unexplained } from "./matching.ts";
import { alikeIn, excusesIn } from "./repeats.ts";

/** One notice that an event calls for, in any one of these chats. */
interface Owed {
  event: AuditEvent;
  /** A later event that the notice may have waited for. */
  awaited?: AuditEvent;
  tells: (text: string) => boolean;
  chats: unknown[];
}

/** Whoever tapped, and unless that was an owner for someone else, the giver of a pre-approval. */
function approversOf(history: History, { person, detail: { call, tool } }: AuditEvent): unknown[] {
  const tappers = eventsIn(history, "approval_decided", { call }).map(({ detail }) => detail.by);
  if (tool !== IRREVERSIBLE || tappers.some((tapper) => tapper !== person)) return tappers;
  const given = eventsIn(history, "preapproval_given", { for: `person:${person}` });
  return [...tappers, ...given.map((event) => event.person)];
}

function noticesOwed(history: History): Owed[] {
  const toRequester = (tells: Owed["tells"]) => (event: AuditEvent) => ({
    event,
    tells,
    chats: chatsOf(history, event.person),
  });
  // A job tells of its refusals in its answer.
  const refusals = eventsIn(history, "tool_verdict", { verdict: "refuse" });
  const inJobs = new Set(ofRuns(refusals, eventsIn(history, "run_started", { kind: "job" })));

  const unknown = lostOutcomes(history).flatMap((event) => {
    const approvers = new Set(approversOf(history, event));
    // Whoever approved their own call hears twice only if they asked in the group.
    const asked = chatsOf(history, event.person).filter((chat) => !approvers.has(chat));
    return [asked, ...[...approvers].map((id) => [id])].map((chats) => ({ event, tells: isUnknownOutcome, chats }));
  });
  // The others are asked only once the requester has confirmed.
  const waiting = heldBatches(history).map((event) => ({
    ...toRequester(isBatchNotice)(event),
    awaited: eventsIn(history, "approval_decided", { call: event.detail.call, by: event.person })[0],
  }));
  return [
    ...failedTurns(history).map(toRequester(isFailure)),
    ...refusals.filter((event) => !inJobs.has(event)).map(toRequester(isRefusal)),
    ...unknown,
    ...lateOutcomes(history).map(toRequester(isLateOutcome)),
    ...waiting,
  ];
}

/**
 * The reason for a notice is no older than this. A chat's messages keep their order, so a notice comes before the
 * answer to anything that was said after its commit, however long the chat has to wait for both.
 */
function oldestReasonFor(notice: Shown, chat: Shown[], saidAt: Map<unknown, number>): number {
  const answer = chat.findLast((shown) => sentAt(shown) < notice.at && answersIn(shown.text).length > 0);
  return (saidAt.get(answersIn(answer?.text ?? "").at(-1)) ?? 0) - LONGEST_FLIGHT_MS;
}

/** Each such notice has its own event in the audit, or repeats a hidden send. */
export function noticesOnlyWhenOwed(history: History, doneBy: StepClock): string[] {
  const chats = groupBy(history.shown, ({ chat }) => chat);
  const saidAt = timesSaid(history);
  const copies = new Map(alikeIn(history).map((copy) => [copy.repeat, copy]));
  const notices = history.shown
    .filter(({ text }) => isUnmarked(text))
    .map((shown) => ({
      ...shown,
      copy: copies.get(shown),
      since: oldestReasonFor(shown, chats.get(shown.chat) ?? [], saidAt),
    }));
  type Notice = (typeof notices)[number];

  const owed = noticesOwed(history).map(({ event, awaited = event, tells, chats }) => {
    const [owedAt, dueAt, tool] = [timeOf(event), timeOf(awaited), toolIn(String(event.detail.tool))];
    return ({ chat, text, at, since }: Notice) =>
      since <= dueAt &&
      owedAt <= at &&
      chats.includes(chat) &&
      tells(text) &&
      (!tool || (toolIn(text) ?? tool) === tool);
  });
  const repeated = [...chats.keys()]
    .flatMap((chat) => excusesIn(history, chat, doneBy))
    .map(
      (excuses) =>
        ({ copy, since }: Notice) =>
          copy !== undefined && since <= copy.earlier.at && excuses(copy),
    );
  return unexplained(notices, [...owed, ...repeated]).map(
    ({ chat, text, at }) => `${chat} was told "${text}" at ${at}, once too often.`,
  );
}

/** Slack shows the answer to a tap as a message, which is never sent again. Telegram takes only one for a tap. */
export function tapsAnsweredOnce({ shown, presses }: History): string[] {
  const reasons = presses.map(
    ({ person, at: pressedAt }) =>
      ({ onlyFor, at }: Shown) =>
        onlyFor === person && pressedAt <= at && at <= pressedAt + PATIENCE_MS,
  );
  const answers = shown.filter(({ onlyFor }) => onlyFor !== undefined);
  return unexplained(answers, reasons).map(({ onlyFor, text, at }) => `${onlyFor} got "${text}" at ${at}, for no tap.`);
}
