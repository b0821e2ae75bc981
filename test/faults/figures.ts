import { groupBy } from "../../src/db/group-by.ts";
import { repeatsIn } from "./check/repeats.ts";
import { IRREVERSIBLE, SCRIPT } from "./rules.ts";
import type { Outcome } from "./run.ts";
import { answersIn, isDraft, isFailure, isPublic, marksIn, marksOn } from "./words.ts";

const tally = (names: unknown[]) =>
  Object.fromEntries([...groupBy(names.map(String).sort(), String)].map(([name, all]) => [name, all.length]));

export function figuresOf({ history, faults, logs, seconds }: Outcome) {
  const { said, shown, calls, audit } = history;
  const marks = said.flatMap(({ text }) => marksIn(text));
  const details = (type: string, field: string) =>
    tally(audit.flatMap((event) => (event.type === type ? [event.detail[field]] : [])));
  return {
    seconds: Math.round(seconds),
    people: history.people.length,
    messages: marks.length,
    inGroups: marks.filter(isPublic).length,
    answered: new Set(shown.flatMap(({ text }) => answersIn(text))).size,
    failureNotices: shown.filter(({ text }) => isFailure(text)).length,
    commands: tally(said.flatMap(({ text }) => (text.startsWith("/") ? text : []))),
    taps: tally(history.taps.map(({ label }) => label)),
    batches: new Set(history.taps.map(({ card }) => marksOn(card).join()).filter((marks) => marks.includes(","))).size,
    modelRequests: tally(history.requests.map(({ route }) => route)),
    outsideCalls: calls.length,
    irreversibleCalls: calls.filter(({ tool }) => tool === IRREVERSIBLE).length,
    scripts: audit.filter(({ type, detail }) => type === "tool_ended" && detail.tool === SCRIPT).length,
    repeatedReplies: repeatsIn(history).length,
    draftsLeft: shown.filter(({ text }) => isDraft(text)).length,
    overtakenRequests: history.requests.filter(({ overtaken }) => overtaken).length,
    slowSpells: history.slowSpells.length,
    runs: details("run_ended", "status"),
    verdicts: details("tool_verdict", "verdict"),
    approvals: details("approval_decided", "status"),
    callOutcomes: details("tool_ended", "outcome"),
    faults: faults.length,
    faultsByKind: tally(faults),
    loggedErrors: tally(
      logs
        .flat()
        .flatMap(({ level, event, error }) =>
          level === "error" ? `${String(event)} ${Object(error).code ?? ""}`.trim() : [],
        ),
    ),
  };
}
