// A job cannot wait for a tap, so it is given one ahead: when it is made, or after a call of its was refused.

import { hash } from "node:crypto";
import * as z from "zod";
import type { Job } from "../../db/generated/client.ts";
import type { Db, Tx } from "../../db/store.ts";
import { isMadeUp } from "../../input/ids.ts";
import { type Button, code, field, heading, notice } from "../../outbox/card.ts";
import type { Address } from "../../outbox/channel.ts";
import type { Decider } from "../../policy/deciders.ts";
import { storePreapproval } from "../../preapprovals/preapprovals.ts";
import type { Judged } from "../../runs/calls/gate.ts";
import { revealed } from "../../text/invisible.ts";
import { someOf } from "../../text/text.ts";
import { DAY_MS, msAfter, msBefore } from "../../time/time.ts";
import type { Choice, Kind } from "../kind.ts";
import { chatOfRoot, closeDecision, findDecisions, openDecision, tooManyCards } from "../lifecycle.ts";
import { askerLines, describeAudience, describeDecider, nameOfJob } from "../lines.ts";

const LIFETIME_MS = 365 * DAY_MS;
/** After a card that nobody answered. */
const ASK_AGAIN_MS = 7 * DAY_MS;
const MAX_CARDS_PER_JOB = 5;

const Wish = z.object({ tools: z.array(z.string()), origin: z.string().optional() });
type Wish = z.output<typeof Wish>;

const Payload = Wish.extend({ job: z.string() });
type Payload = z.output<typeof Payload>;

/** The job, and a key that changes with whatever would end its pre-approvals. */
async function readJob(db: Db, id: string): Promise<(Job & { key: string }) | undefined> {
  const job = await db.job.findUnique({ where: { id } });
  const agent = job && (await db.agent.findUnique({ where: { id: job.agentId } }));
  if (!job || !agent) return undefined;
  return {
    ...job,
    key: hash("sha256", JSON.stringify([id, job.createdAt, job.revision, agent.instructions]), "base64url"),
  };
}

const allowing = (links: boolean): Choice<Payload> => ({
  async settle({ tx, decision: { key, payload }, by }) {
    const { job, tools, origin } = payload;
    await tx.db.$executeRaw`SELECT FROM jobs WHERE id = ${job} FOR NO KEY UPDATE`;
    if ((await readJob(tx.db, job))?.key !== key)
      return { status: "stale", outcome: "Stale: the job has changed or gone since, so nothing was allowed." };
    const giverId = by.personId ?? "";
    const given = { for: `job:${job}`, tools, expiresAt: msAfter(tx.now, LIFETIME_MS).toISOString() };
    await storePreapproval(tx, { ...given, origin }, giverId);
    if (links) await storePreapproval(tx, { ...given, linksOnly: true }, giverId);
    return { status: "allowed", outcome: `Allowed by ${by.name}${links ? ", with the links that pages give" : ""}.` };
  },
});

export const allowance: Kind<Payload> = {
  name: "allowance",
  payload: Payload,

  async draw(db, { id, key, payload: { job: jobId, tools, origin } }) {
    const job = await readJob(db, jobId);
    const about =
      job?.key === key
        ? [
            ...(await askerLines(db, job)),
            field("Answer seen by", await describeAudience(db, job)),
            heading("Its prompt"),
            code(revealed(job.prompt)),
          ]
        : [];
    const buttons: Button[][] = [
      [
        { label: "Allow for this job", action: `job-allow:${id}`, style: "primary" },
        { label: "Deny", action: `job-deny:${id}`, style: "danger" },
      ],
      ...(origin ? [[{ label: "Allow, and let it follow links", action: `job-allow-links:${id}` }]] : []),
    ];
    return {
      title: "A job needs your approval",
      lines: [
        ...(isMadeUp(jobId) ? [] : [field("Job", jobId)]),
        field("Would call", `${tools.join(", ")}${origin ? ` at ${origin}` : ""}`),
        field(
          "If allowed",
          "it does so on every run with no tap, for a year or until the job changes. /preapprovals ends that.",
        ),
        ...about,
      ],
      verbatim: true,
      buttons,
    };
  },

  choices: {
    "job-allow": allowing(false),
    "job-allow-links": allowing(true),
    "job-deny": { settle: async ({ by }) => ({ status: "denied", outcome: `Denied by ${by.name}.` }) },
  },
};

/** Asks a decider for what a job needs, unless they have been asked. `at` is where its creator is told. */
export async function askToAllow(
  tx: Tx,
  jobId: string,
  as: Decider,
  { tools: wanted, origin }: Wish,
  at?: Address,
): Promise<void> {
  const job = await readJob(tx.db, jobId);
  if (!job || (await tooManyCards(tx, job.root))) return;
  const { key, root } = job;
  const decider = as === "requester" ? root : as;
  const unanswered = { status: "expired", decidedAt: { gt: msBefore(tx.now, ASK_AGAIN_MS) } };
  const cards = await findDecisions(tx.db, allowance, {
    key,
    decider,
    OR: [{ status: { in: ["pending", "denied"] } }, unanswered],
  });
  const asked = cards.map(({ payload }) => payload).filter((each) => each.origin === origin);
  const tools = wanted.filter((tool) => !asked.some((each) => each.tools.includes(tool)));
  if (tools.length === 0 || cards.filter(({ status }) => status !== "denied").length >= MAX_CARDS_PER_JOB) return;

  const who = await describeDecider(tx.db, decider);
  await openDecision(tx, allowance, {
    root,
    key,
    decider,
    payload: { job: jobId, tools, origin },
    requester: {
      at: at ?? (await chatOfRoot(tx.db, root)),
      waiting: notice(
        `The job ${nameOfJob(job)} cannot call ${someOf(tools)} until ${who} allows that, and they have been asked.`,
      ),
      undelivered: `The card about the job ${nameOfJob(job)} could not be delivered to ${who}. They can see it with /approvals.`,
    },
  });
}

/** Withdraws the open cards that ask for something which is gone. It takes no lock of its own. */
export async function withdrawAllowances(tx: Tx, isGone: (wish: Payload) => boolean, why: string): Promise<void> {
  for (const card of await findDecisions(tx.db, allowance, { status: "pending" }))
    if (isGone(card.payload)) await closeDecision(tx, card, { status: "cancelled", outcome: `Cancelled. ${why}` });
}

/** After a job's call was refused for want of a tap. */
export async function askAfterRefusal(tx: Tx, jobId: string, call: Judged): Promise<void> {
  if (call.kind !== "refuse" || call.about?.tapOnly) return;
  for (const decider of call.unattended?.deciders ?? [])
    await askToAllow(tx, jobId, decider, { tools: [call.name], origin: call.about?.origin });
}
