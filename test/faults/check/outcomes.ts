import { groupBy } from "../../../src/db/group-by.ts";
import { groupOf, type History, type Person } from "../history.ts";
import { isFailure, isJobAnnouncement, isJobAnswer, isUnknownOutcome } from "../words.ts";
import { eventsIn, failedTurns, lostOutcomes, ofRuns } from "./audit.ts";

/** People hear of each of their jobs, each of their turns that failed, and each call whose outcome was lost. */
export function outcomesTold(history: History): string[] {
  const answered = ofRuns(eventsIn(history, "job_fired"), eventsIn(history, "run_ended", { status: "done" }));
  const notices = [
    { what: "a failed turn", tells: isFailure, events: failedTurns(history) },
    { what: "an unknown outcome", tells: isUnknownOutcome, events: lostOutcomes(history) },
    { what: "a new job", tells: isJobAnnouncement, events: eventsIn(history, "job_created") },
    { what: "a job's answer", tells: isJobAnswer, events: answered },
  ];
  // A notice in a group does not say whose it is. So it may be any person's there, but counts only once for all of them.
  const readers: [string, Person[]][] = [
    ...groupBy(history.people, ({ id }) => id),
    ...groupBy(history.people, groupOf),
  ];
  return notices.flatMap(({ what, tells, events }) => {
    const told = history.shown.filter(({ text }) => tells(text));
    return readers.flatMap(([reader, people]) => {
      const ids = new Set<unknown>(people.map(({ id }) => id));
      const owed = events.filter(({ person }) => ids.has(person));
      const seen = told.filter(({ chat }) => ids.has(chat) || people.some((person) => groupOf(person) === chat));
      return seen.length < owed.length ? `${reader} was not told of ${what}.` : [];
    });
  });
}
