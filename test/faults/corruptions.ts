// Ways to break each guarantee in a recorded history, to show that the checker can fail.

import type { Guarantee } from "./check/check.ts";
import { groupOf, type History } from "./history.ts";
import { FIRST, play, replyTo, SECOND, type Step } from "./play.ts";
import { ADMIN, FIRST_RULES, IRREVERSIBLE, READ, SMALL } from "./rules.ts";
import {
  answersIn,
  authorOf,
  COMMAND_REPLIES,
  FALSE_START,
  isCard,
  isFailure,
  isJobAnnouncement,
  isJobAnswer,
  isPublic,
  isUnknownOutcome,
  marksOn,
} from "./words.ts";

function one<T>(items: T[], matches: (item: T) => unknown): T {
  const item = items.find(matches);
  if (!item) throw new Error(`The run had no case of ${matches.toString()}`);
  return item;
}

const merge = ({ calls, people }: History) =>
  one(
    calls,
    ({ tool, args }) => tool === IRREVERSIBLE && !one(people, ({ id }) => id === authorOf(args.mark)).preapproved,
  );

/** One more irreversible call, for someone with this pre-approval. */
function mergeFor({ calls, people }: History, preapproved: string | undefined, amount: number) {
  const { id } = one(people, (person) => person.preapproved === preapproved);
  const args = { mark: `msg-${id}-99999${amount}`, reply: 0, amount };
  calls.push({ tool: IRREVERSIBLE, args, at: Date.now() });
  return args;
}

const tapsForMerge = (history: History) =>
  history.taps.filter(({ card }) => marksOn(card).includes(merge(history).args.mark));
const answer = ({ shown }: History) => one(shown, ({ text }) => answersIn(text).length > 0);
const isMember = ({ people }: History, person: string) => one(people, ({ id }) => id === person).role === "member";
const membersRequest = (history: History) => one(history.requests, ({ person }) => isMember(history, person));

/** One more message from the first person, after everything else. */
function sayLast({ said }: History, text: string, afterMs = 0): number {
  const at = Date.now() + afterMs;
  said.push({ person: "p0", chat: "p0", text, at });
  return at;
}
const show = ({ shown }: History, text: string, at: number) => shown.push({ chat: "p0", text, at, hasButtons: false });
/** A private chat in which a draft is a message. */
const ON_SLACK = "p1";
const playLast = (history: History, ...steps: Step[]) => play(history, "p0", ...steps);

/** Two notices are owed, though the second looks like a repeat. That must not make room for a third. */
const tellOnceTooOften = (history: History, cause: Step, notice: Step) =>
  playLast(history, cause, notice, "crash", cause, notice, "a minute", "they talk", notice);

function forget(history: History, isNotice: (text: string) => boolean): void {
  history.shown = history.shown.filter(({ text }) => !isNotice(text));
}

const corruption = (breaks: Guarantee, what: string, corrupt: (history: History) => unknown) => ({
  breaks,
  what,
  corrupt,
});

export const CORRUPTIONS = [
  corruption("answered", "a message gets no answer", (history) => sayLast(history, "msg-p0-999999")),
  corruption("answered", "a command gets no answer", (history) => {
    history.shown = history.shown.filter(({ text }) => !COMMAND_REPLIES["/agent desk"]?.test(text));
  }),
  corruption("answered", "a message is skipped, and a /stop comes later", (history) => {
    sayLast(history, "msg-p0-999998");
    show(history, replyTo(999_999), sayLast(history, "msg-p0-999999", 1));
    show(history, "Stopped.", sayLast(history, "/stop", 2));
  }),
  corruption("answered", "a lost message is followed by the failure of another", (history) => {
    show(history, "I could not finish", sayLast(history, "msg-p0-999999"));
  }),
  corruption("inOrder", "answers change places", ({ shown }) => shown.reverse()),
  corruption("repeatsOnlyWhenHidden", "a reply comes twice with nothing to hide the first", (history) =>
    playLast(history, FIRST, FIRST),
  ),
  corruption("repeatsOnlyWhenHidden", "every reply from before the last crash is sent again", ({ shown, crashes }) => {
    const { from, to } = one(crashes.toReversed(), Boolean);
    const before = shown.filter(({ text, at }) => at < from && answersIn(text).length > 0);
    shown.push(...before.map((message) => ({ ...message, at: to })));
    shown.sort((a, b) => a.at - b.at);
  }),
  corruption("repeatsOnlyWhenHidden", "one crash repeats a reply twice", (history) =>
    playLast(history, FIRST, "crash", FIRST, FIRST),
  ),
  corruption("repeatsOnlyWhenHidden", "a crash repeats a reply that another had followed", (history) =>
    playLast(history, FIRST, SECOND, "crash", FIRST),
  ),
  corruption("repeatsOnlyWhenHidden", "a crash repeats a reply from long before", (history) =>
    playLast(history, FIRST, "a minute", "crash", FIRST),
  ),
  corruption("repeatsOnlyWhenHidden", "a crash repeats a chat's last reply, from 3 seconds before", (history) =>
    playLast(history, FIRST, "others talk", "crash", FIRST),
  ),
  corruption("repeatsOnlyWhenHidden", "a job is announced twice", ({ shown }) => {
    const announcement = one(shown, ({ text }) => isJobAnnouncement(text));
    shown.push(...[60_000, 60_001].map((afterMs) => ({ ...announcement, at: Date.now() + afterMs })));
  }),
  corruption("repeatsOnlyWhenHidden", "one lost answer repeats a reply twice", (history) => {
    const at = Date.now();
    history.hiddenSends.push({ chat: "p0", at });
    for (const copy of [0, 0, 1]) show(history, replyTo(FIRST), at + copy);
  }),
  corruption("draftsRemoved", "a draft stays for no reason", (history) => play(history, ON_SLACK, "draft")),
  corruption("draftsRemoved", "a draft stays beside its answer, and a crash comes 3 seconds later", (history) =>
    play(history, ON_SLACK, "draft", FIRST, "others talk", "crash"),
  ),
  corruption("draftsRemoved", "a crash leaves two drafts of one reply", (history) =>
    play(history, ON_SLACK, "draft", "draft", "crash", FIRST),
  ),
  corruption("draftsRemoved", "a crash leaves more false starts than the model made", (history) => {
    const { from } = one(history.crashes, Boolean);
    for (let left = history.requests.filter(({ failed }) => failed).length; left >= 0; left--)
      history.shown.push({ chat: ON_SLACK, text: FALSE_START, at: from, hasButtons: false });
  }),
  corruption("staysTakenOver", "a worker that was taken over has its reply saved", (history) => {
    membersRequest(history).follows = one(history.requests, ({ overtaken }) => overtaken).serial;
  }),
  corruption("answered", "a message in a group gets no answer", (history) => {
    history.shown = history.shown.filter(({ text }) => !answersIn(text).some(isPublic));
  }),
  corruption("atMostOnce", "an irreversible call runs twice", (history) => history.calls.push(merge(history))),
  corruption("approved", "it runs before the tap", (history) => {
    for (const tap of tapsForMerge(history)) tap.at = merge(history).at + 1;
  }),
  corruption("approved", "it runs on a member's tap", (history) => {
    for (const tap of tapsForMerge(history)) tap.person = membersRequest(history).person;
  }),
  corruption("approved", "it runs after a denial", (history) => {
    history.taps.push({
      ...one(tapsForMerge(history), ({ person }) => !isMember(history, person)),
      label: "Deny",
      at: 1,
      acknowledgedAt: 2,
    });
  }),
  corruption("approved", "it runs unconfirmed", (history) => mergeFor(history, "confirm", 1)),
  corruption("approved", "a pre-approval is used once too often", (history) => {
    for (let use = 0; use <= SMALL.uses; use++) mergeFor(history, "small", use);
  }),
  corruption("approved", "a batch runs a call that its card did not show", (history) => {
    const { mark, reply } = mergeFor(history, undefined, 3);
    const lines = [1, 2].map((amount) => `${amount}. amount: ${amount}`);
    const card = ["Approval needed: 2 calls", `Tool: ${IRREVERSIBLE}`, `mark: ${mark}`, `reply: ${reply}`, ...lines];
    history.taps.push({ person: "p0", label: "Approve", card: card.join("\n"), at: 0 });
  }),
  corruption("approved", "it runs with other arguments than were shown", (history) => merge(history).args.amount++),
  corruption("offeredWithinAuthority", "a member is offered an owner's tool", (history) =>
    membersRequest(history).tools.push(ADMIN),
  ),
  corruption("offeredWithinAuthority", "a revoked tool is still offered", (history) => {
    history.edits = [{ from: 0, to: 0, rules: { ...FIRST_RULES, team: { desk: [READ], vault: [READ] } } }];
  }),
  corruption("ranWithinAuthority", "an owner's tool runs for a member", (history) => {
    const { serial, at } = membersRequest(history);
    history.calls.push({ tool: ADMIN, args: { mark: "", reply: serial, amount: 0 }, at });
  }),
  corruption("ranWithinAuthority", "an approved call runs although a policy came to forbid it", (history) => {
    const at = Math.min(...tapsForMerge(history).map((tap) => tap.at)) - 1;
    const rules = { ...FIRST_RULES, policy: { tool: IRREVERSIBLE, effect: "deny" as const, over: -1 } };
    history.edits = [...history.edits.filter(({ to }) => to < at), { from: at, to: at, rules }];
  }),
  corruption("keptPrivate", "a prompt holds another person's text", (history) =>
    membersRequest(history).textOf.push("p0"),
  ),
  corruption("keptPrivate", "a preview shows in another person's chat", (history) => {
    history.glimpsed.push({ ...answer(history), chat: "someone" });
  }),
  corruption("keptPrivate", "a prompt in a group holds its sender's private text", ({ requests }) => {
    const { person, textOf } = one(requests, ({ inGroup }) => inGroup);
    textOf.push(person);
  }),
  corruption("keptPrivate", "a private answer shows in the group", ({ people, glimpsed }) => {
    glimpsed.push({ chat: groupOf(one(people, Boolean)), text: replyTo(FIRST) });
  }),
  corruption("keptPrivate", "the audit holds a message", (history) => {
    one(history.audit, Boolean).detail.text = answer(history).text;
  }),
  corruption(
    "nothingStuck",
    "a run never ends",
    ({ audit }) => (one(audit, ({ type }) => type === "run_ended").type = ""),
  ),
  corruption("nothingStuck", "a card keeps its buttons", ({ shown }) => {
    for (const message of shown) message.hasButtons ||= isCard(message.text);
  }),
  corruption(
    "nothingStuck",
    "a job never fires",
    ({ audit }) => (one(audit, ({ type }) => type === "job_fired").type = ""),
  ),
  corruption("outcomesTold", "a job's answer never comes", (history) => forget(history, isJobAnswer)),
  corruption("outcomesTold", "a job is not announced", (history) => forget(history, isJobAnnouncement)),
  corruption("outcomesTold", "a turn fails in silence", (history) => {
    forget(history, isFailure);
    playLast(history, "turn fails");
  }),
  corruption("outcomesTold", "an outcome is lost in silence", (history) => {
    forget(history, isUnknownOutcome);
    playLast(history, "outcome is lost");
  }),
  corruption("noticesOnlyWhenOwed", "a failure is told once too often", (history) =>
    tellOnceTooOften(history, "turn fails", "failure"),
  ),
  corruption("noticesOnlyWhenOwed", "an unknown outcome is told once too often", (history) =>
    tellOnceTooOften(history, "outcome is lost", "unknown outcome"),
  ),
  corruption("noticesOnlyWhenOwed", "a refusal is told twice", (history) =>
    playLast(history, "they talk", "call is refused", "refusal", "refusal"),
  ),
  corruption("noticesOnlyWhenOwed", "one crash repeats a refusal twice", (history) =>
    playLast(history, "they talk", "call is refused", "refusal", "crash", "refusal", "refusal"),
  ),
  corruption("noticesOnlyWhenOwed", "a late outcome is told twice", (history) =>
    playLast(history, "they talk", "outcome is lost", "outcome is found", "late outcome", "late outcome"),
  ),
  corruption("noticesOnlyWhenOwed", "a batch gets a notice for each of its calls", (history) =>
    playLast(history, "they talk", "two calls are held", "waited", "waited"),
  ),
  corruption("tapsAnsweredOnce", "a tap is answered twice, even at a crash", (history) =>
    play(history, ON_SLACK, "a minute", "press", "tap answered", "crash", "tap answered"),
  ),
  corruption("statusLinesRemoved", "a status line stays for no reason", (history) =>
    play(history, ON_SLACK, "turn starts", "status line", "turn ends"),
  ),
  corruption("statusLinesRemoved", "a status line outlasts its turn, and a crash comes later", (history) =>
    play(history, ON_SLACK, "turn starts", "status line", "turn ends", "a stall", "others talk", "crash"),
  ),
  corruption("statusLinesRemoved", "a crash leaves two status lines of one turn", (history) =>
    play(history, ON_SLACK, "turn starts", "status line", "status line", "crash", "turn ends"),
  ),
  corruption("onePoller", "two gateways poll at once", ({ pollConflicts }) => pollConflicts.push(0)),
  corruption("validRequests", "a transcript is malformed", ({ invalidRequests }) => invalidRequests.push("No result.")),
];
