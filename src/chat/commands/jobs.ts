import { personLink } from "../../authority/chain.ts";
import { jobCard, jobCardKey } from "../../jobs/card.ts";
import { getJob, gistOf, statusOf, UNFINISHED } from "../../jobs/job.ts";
import { field, notice } from "../../outbox/card.ts";
import { cardTo, post } from "../../outbox/post.ts";
import { type Command, privately } from "../command.ts";

const MAX_CARDS = 5;
const MAX_LISTED = 50;

export const jobs: Command = {
  name: "jobs",
  usage: "[id]",
  summary: "Your scheduled jobs, to pause, run or delete",
  personal: true,
  async run(context, id) {
    const { tx, person } = context;
    const root = personLink(person.id);
    const where = { root, ...UNFINISHED };
    const found = id
      ? [await getJob(tx.db, id, root)]
      : await tx.db.job.findMany({ where, orderBy: { createdAt: "desc" }, take: MAX_LISTED });
    if (found.length === 0) return notice('You have no jobs. Ask for one: "Remind me tomorrow at nine to call Sam."');

    const to = privately(context);
    const cards = await Promise.all(
      found
        .slice(0, MAX_CARDS)
        .map(async (job) => ({ ...cardTo(to, await jobCard(tx.db, job)), cardKey: jobCardKey(job) })),
    );
    await post(tx, ...cards);
    if (found.length <= MAX_CARDS) return [];
    const unlisted = (await tx.db.job.count({ where })) - found.length;
    return {
      title: "Older jobs",
      lines: [
        ...found.slice(MAX_CARDS).map((job) => field(job.id, `${gistOf(job)} (${statusOf(job)})`)),
        ...(unlisted > 0 ? [`And ${unlisted} more.`] : []),
        "/jobs <id> shows one with its buttons.",
      ],
    };
  },
};
