import { groupBy } from "../../../src/db/group-by.ts";
import { groupOf, type History, type Person } from "../history.ts";
import { isCard, isDraft, isFailure, isJobAnnouncement, isJobAnswer, marksOn } from "../words.ts";

/** Every run that the audit knows of ended once, every job came due once, and every card shows how it ended. */
export function nothingStuck({ audit, shown }: History): string[] {
  const ofType = (...types: string[]) => audit.filter(({ type }) => types.includes(type));
  const once = (what: string, ids: unknown[], events: unknown[]) => {
    const times = groupBy(events, String);
    return [...new Set(ids.filter(Boolean).map(String))]
      .filter((id) => times.get(id)?.length !== 1)
      .map((id) => `${id} ${what} ${times.get(id)?.length ?? 0} times.`);
  };
  const runs = once(
    "ended",
    audit.flatMap(({ run_id, detail }) => [run_id, detail.child]),
    ofType("run_ended").map(({ run_id }) => run_id),
  );
  const jobs = once(
    "fired",
    ofType("job_created").map(({ detail }) => detail.job),
    ofType("job_fired").map(({ detail }) => detail.job),
  );
  // A copy whose send was hidden cannot be found again, so one for each owner is enough.
  const cards = groupBy(
    shown.filter(({ text }) => isCard(text)),
    ({ chat, text }) => `The card for ${marksOn(text).join()} in ${chat}`,
  );
  const open = [...cards].filter(([, copies]) => copies.every(({ hasButtons }) => hasButtons));
  return [...runs, ...jobs, ...open.map(([card]) => `${card} still has its buttons.`)];
}

/** Nothing comes of a reply that reached a worker after its run was taken over: no message, no call, no transcript entry. */
export function staysTakenOver({ requests, shown, calls }: History): string[] {
  const used = new Set([
    ...requests.map(({ follows }) => follows),
    ...calls.map(({ args }) => args.reply),
    ...shown.flatMap(({ text }) => (isDraft(text) ? [] : Number(/Reply (\d+)/.exec(text)?.[1]))),
  ]);
  return requests
    .filter(({ overtaken, serial }) => overtaken && used.has(serial))
    .map(({ serial }) => `Reply ${serial} was acted on, though another worker had its run.`);
}

/** People hear of each of their jobs, each of their turns that failed, and each call whose outcome was lost. */
export function outcomesTold(history: History): string[] {
  const eventsOf = groupBy(history.audit, ({ person }) => person ?? "");
  const done = new Set(
    history.audit.flatMap(({ type, detail, run_id }) =>
      type === "run_ended" && detail.status === "done" ? [run_id] : [],
    ),
  );
  const shownIn = groupBy(history.shown, ({ chat }) => chat);
  // A notice in a group does not say whose it is. So it counts for each person there, but only once for all of them.
  const readers: [string, Person[]][] = [
    ...groupBy(history.people, ({ id }) => id),
    ...groupBy(history.people, groupOf),
  ];
  return readers.flatMap(([reader, people]) => {
    const events = people.flatMap(({ id }) => eventsOf.get(id) ?? []);
    const chats = new Set(people.flatMap((person) => [person.id, groupOf(person)]));
    const shown = [...chats].flatMap((chat) => shownIn.get(chat) ?? []);
    const turns = new Set(
      events.flatMap(({ type, detail, run_id }) => (type === "run_started" && detail.kind === "chat" ? run_id : [])),
    );
    const owed: [what: string, times: number, tells: (text: string) => boolean][] = [
      [
        "a failed turn",
        events.filter(
          ({ type, detail, run_id }) => type === "run_ended" && detail.status === "failed" && turns.has(run_id),
        ).length,
        isFailure,
      ],
      [
        "an unknown outcome",
        events.filter(({ type, detail }) => type === "tool_ended" && detail.outcome === "unknown").length,
        (text) => text.includes("outcome unknown. The call was sent"),
      ],
      ["a new job", events.filter(({ type }) => type === "job_created").length, isJobAnnouncement],
      [
        "a job's answer",
        events.filter(({ type, run_id }) => type === "job_fired" && done.has(run_id)).length,
        isJobAnswer,
      ],
    ];
    return owed
      .filter(([, times, tells]) => shown.filter(({ text }) => tells(text)).length < times)
      .map(([what]) => `${reader} was not told of ${what}.`);
  });
}
