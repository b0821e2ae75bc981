import { groupBy } from "../../../src/db/group-by.ts";
import { type AuditEvent, groupOf, type History, type Person } from "../history.ts";
import { IRREVERSIBLE } from "../rules.ts";
import { isFailure, isJobAnnouncement, isJobAnswer, isUnknownOutcome } from "../words.ts";
import { excusedNotices } from "./repeats.ts";

interface Notice {
  what: string;
  tells: (text: string) => boolean;
  /** Each is owed to its person. */
  events: AuditEvent[];
  /** Who else hears of one, in private. Set for the notices that have no mark, so that only their number shows a repeat. */
  alsoTold?: (event: AuditEvent) => unknown[];
}

function noticesOwed({ audit }: History): Notice[] {
  const where = (type: string, detail: Record<string, unknown> = {}) =>
    audit.filter(
      (event) => event.type === type && Object.entries(detail).every(([name, value]) => event.detail[name] === value),
    );
  const ofRuns = (events: AuditEvent[], runs: AuditEvent[]) => {
    const ids = new Set(runs.map(({ run_id }) => run_id));
    return events.filter(({ run_id }) => ids.has(run_id));
  };
  const failed = ofRuns(where("run_ended", { status: "failed" }), where("run_started", { kind: "chat" }));
  const answered = ofRuns(where("job_fired"), where("run_ended", { status: "done" }));

  /** Whoever tapped, and unless that was an owner for someone else, the giver of a pre-approval. */
  function approversOf({ person, detail: { call, tool } }: AuditEvent): unknown[] {
    const tappers = where("approval_decided", { call }).map(({ detail }) => detail.by);
    if (tool !== IRREVERSIBLE || tappers.some((tapper) => tapper !== person)) return tappers;
    return [...tappers, ...where("preapproval_given", { for: `person:${person}` }).map((given) => given.person)];
  }

  const unknown = where("tool_ended", { outcome: "unknown" });
  return [
    { what: "a failed turn", tells: isFailure, events: failed, alsoTold: () => [] },
    { what: "an unknown outcome", tells: isUnknownOutcome, events: unknown, alsoTold: approversOf },
    { what: "a new job", tells: isJobAnnouncement, events: where("job_created") },
    { what: "a job's answer", tells: isJobAnswer, events: answered },
  ];
}

/** People hear once of each of their jobs, each of their turns that failed, and each call whose outcome was lost. */
export function outcomesTold(history: History): string[] {
  const excused = excusedNotices(history);
  // A notice in a group does not say whose it is. So it may be any person's there, but counts only once for all of them.
  const readers: [string, Person[]][] = [
    ...groupBy(history.people, ({ id }) => id),
    ...groupBy(history.people, groupOf),
  ];
  return noticesOwed(history).flatMap(({ what, tells, events, alsoTold }) => {
    const told = history.shown.filter(({ text }) => tells(text));
    const others = events.flatMap((event) =>
      (alsoTold?.(event) ?? []).map((id) => ({ id, isOwn: id === event.person })),
    );
    return readers.flatMap(([reader, people]) => {
      const ids = new Set<unknown>(people.map(({ id }) => id));
      const owed = events.filter(({ person }) => ids.has(person)).length;
      const seen = told.filter(({ chat }) => ids.has(chat) || people.some((person) => groupOf(person) === chat));
      if (seen.length < owed) return `${reader} was not told of ${what}.`;
      if (!alsoTold) return [];

      // Whoever approved their own call hears twice only if they asked in the group.
      const approved = others.filter(({ id, isOwn }) => ids.has(id) && !(isOwn && id === reader));
      const theirs = seen.filter((one) => !excused.has(one) && (ids.has(one.chat) || one.chat === reader));
      return theirs.length > owed + approved.length ? `${reader} was told of ${what} too often.` : [];
    });
  });
}
