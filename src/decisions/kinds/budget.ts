// A budget that is nearly spent, or spent. The owners get one card for it, from which they can raise it.

import * as z from "zod";
import { idIn } from "../../authority/chain.ts";
import { lockTeam } from "../../db/locks.ts";
import type { Db, Store } from "../../db/store.ts";
import { field, notice } from "../../outbox/card.ts";
import { cardTo, type Letter, post } from "../../outbox/post.ts";
import { Budget, describeAmount, describeLimit, isMoney } from "../../policy/limits.ts";
import type { BudgetAlert } from "../../runs/engine.ts";
import { changeSettings, readSettings } from "../../settings/settings.ts";
import type { Kind } from "../kind.ts";
import { chatOfRoot, closeDecision, findDecisions, openDecision } from "../lifecycle.ts";
import { describeLink } from "../lines.ts";

const Payload = z.object({
  name: Budget,
  stage: z.enum(["near", "reached"]),
  root: z.string(),
  limit: z.number(),
  total: z.number(),
  onSchedule: z.boolean(),
});
type Payload = z.output<typeof Payload>;

const JOBS_WAIT = "Until it begins again or is raised, jobs that repeat are skipped and jobs that run once wait.";

/** Twice the limit, or more if the call that was refused needs more. */
function raised({ name, limit, total }: Payload): number {
  if (total < limit * 2) return limit * 2;
  return isMoney(name) ? Math.ceil(total * 200) / 100 : Math.ceil(total * 2);
}

function describeStage({ name, stage, limit, total }: Payload): string {
  const what = `limit of ${describeLimit(name, limit)}`;
  return stage === "near" ? `${describeAmount(name, total)} of the ${what} is used.` : `The ${what} has been reached.`;
}

export const budget: Kind<Payload> = {
  name: "budget",
  payload: Payload,

  async draw(db, { id, payload }) {
    const { name, stage, root, onSchedule } = payload;
    const shared = name === "companyMonthlyUsd";
    return {
      title: stage === "near" ? "A limit is near" : "A limit has been reached",
      lines: [
        ...(shared ? [] : [field("Caller", await describeLink(db, root))]),
        describeStage(payload),
        ...(stage === "reached" && onSchedule ? [JOBS_WAIT] : []),
        `Raising it changes the setting limits.${name} from now on${shared ? "" : ", for every caller"}.`,
      ],
      buttons: [
        [
          {
            label: `Raise to ${describeAmount(name, raised(payload))}`,
            action: `budget:raise:${id}`,
            style: "primary",
          },
          { label: "Leave it", action: `budget:leave:${id}` },
        ],
      ],
    };
  },

  choices: {
    "budget:raise": {
      async settle({ tx, decision: { payload }, by }) {
        const { name, stage, root } = payload;
        // Another card may have raised it further already.
        const value = Math.max(raised(payload), (await readSettings(tx.db)).limits[name]);
        await changeSettings(tx, { limits: { [name]: value } }, by.personId);
        const outcome = `${by.name} raised the limit to ${describeLimit(name, value)}.`;
        if (stage === "reached" && root !== by.link)
          await post(tx, cardTo(await chatOfRoot(tx.db, root), notice(outcome)));
        return { status: "raised", outcome };
      },
    },
    "budget:leave": { settle: async ({ by }) => ({ status: "left", outcome: `${by.name} left it as it is.` }) },
  },
};

/** Each stage of each limit is announced once a period, however many calls meet it. */
export async function alertOfBudget(store: Store, alert: BudgetAlert): Promise<void> {
  // Nearly always it has been, and that is seen without a lock.
  const { card, notice: letter } = await dueFor(store.db, alert, store.now());
  if (!card && !letter) return;
  await store.transact(async (tx) => {
    await lockTeam(tx);
    const due = await dueFor(tx.db, alert, tx.now);
    if (due.notice) await post(tx, due.notice);
    if (!due.card) return;
    const near = await findDecisions(tx.db, budget, { key: keyOf({ ...alert, stage: "near" }, tx.now) });
    for (const card of near)
      await closeDecision(tx, card, { status: "cancelled", outcome: "It has since been reached." });
    await openDecision(tx, budget, { key: keyOf(alert, tx.now), decider: "owners", payload: Payload.parse(alert) });
  });
}

/** A card lasts a day, so a monthly limit that still stops someone is announced again the next. */
function keyOf({ name, stage, limit, tally }: BudgetAlert, now: Date): string {
  return `budget ${name} ${limit} ${tally} ${stage === "near" ? stage : now.toISOString().slice(0, 10)}`;
}

/** What has not been sent yet: the owners' card, and a notice to the person whose budget it is. */
async function dueFor(db: Db, alert: BudgetAlert, now: Date): Promise<{ card: boolean; notice?: Letter }> {
  const { name, stage, root, lowered, onSchedule } = alert;
  const key = keyOf(alert, now);
  const card = !lowered && (await db.decision.count({ where: { key } })) === 0;
  // Someone who is waiting for an answer hears of a refusal in its place. What the company spends is for owners to know.
  const concerned = stage === "reached" ? onSchedule : name !== "companyMonthlyUsd";
  const cardKey = `${key} ${root}`;
  if (!concerned || (await db.outbound.count({ where: { cardKey } })) > 0) return { card };
  const seesCard =
    !lowered && (await db.person.count({ where: { id: idIn(root, "person") ?? root, role: "owner" } })) > 0;
  const to = seesCard ? undefined : await chatOfRoot(db, root);
  const lines = [
    describeStage(alert),
    ...(stage === "reached" ? [JOBS_WAIT] : []),
    ...(lowered ? [] : ["The owners have been told."]),
  ];
  return { card, notice: to && { ...cardTo(to, notice(...lines)), cardKey } };
}
