import { groupBy } from "../../../src/db/group-by.ts";
import type { History } from "../history.ts";
import { isCard, isDraft, marksOn, serialIn } from "../words.ts";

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
    ...shown.flatMap(({ text }) => (isDraft(text) ? [] : (serialIn(text) ?? []))),
  ]);
  return requests
    .filter(({ overtaken, serial }) => overtaken && used.has(serial))
    .map(({ serial }) => `Reply ${serial} was acted on, though another worker had its run.`);
}
