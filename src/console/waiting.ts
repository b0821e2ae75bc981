// What waits for someone's decision, as the Review pages show it.

import * as z from "zod";
import { groupBy } from "../db/group-by.ts";
import type { Db } from "../db/store.ts";
import { readCalls } from "../decisions/approving/held.ts";
import { choose, KINDS, readAny, theirsToDecide } from "../decisions/choose.ts";
import type { Chosen, Kind } from "../decisions/kind.ts";
import { approval, offersOn } from "../decisions/kinds/approval.ts";
import { proposal } from "../decisions/kinds/proposal.ts";
import { review } from "../decisions/kinds/review.ts";
import { findDecisions } from "../decisions/lifecycle.ts";
import { Problem } from "../input/problem.ts";
import { withStatus } from "../knowledge/notes.ts";
import { Card } from "../outbox/card.ts";
import { asChooser, type Chooser } from "../policy/deciders.ts";
import { ApprovalRecord, approvalsSeenBy, readApprovals } from "../reports/approvals.ts";
import type { Viewer } from "../reports/viewer.ts";
import { SKILLS } from "../skills/skills.ts";

/** The oldest are shown, and the others move up as those are decided. */
const MAX_SHOWN = 30;

/** Notes and skills are reviewed as records, and held calls as batches. Every other kind is shown as its card. */
const CARD_KINDS: Record<"proposals" | "questions", Kind[]> = {
  proposals: [proposal],
  questions: KINDS.filter(({ name }) => ![approval.name, proposal.name, review.name].includes(name)),
};

export const CardTab = z.enum(["proposals", "questions"]);

export const ToReview = z.record(z.enum(["approvals", ...CardTab.options, "notes", "skills"]), z.int());

const Choice = z.object({
  label: z.string(),
  action: z.string(),
  style: z.enum(["primary", "danger"]).optional(),
  takesWords: z.boolean().optional(),
});

export const WaitingCard = z.object({ id: z.string(), card: Card, choices: z.array(Choice), createdAt: z.string() });

export const WaitingBatch = z.object({
  id: z.string(),
  calls: z.array(ApprovalRecord).describe("In the order in which they were held, the decided ones too."),
  script: Card.shape.lines.describe("Only for those who are asked to decide."),
  offers: z.array(Choice).describe("Ways to approve these calls and more like them."),
});

export type WaitingCard = z.output<typeof WaitingCard>;
export type WaitingBatch = z.output<typeof WaitingBatch>;

type Person = Viewer & { id: string; name: string };

export async function countToReview(db: Db, viewer: Chooser, now: Date): Promise<z.output<typeof ToReview>> {
  // Cards about the same thing, such as a batch's and those of its single calls, count as one.
  const open = await db.decision.groupBy({ by: ["kind", "key"], where: theirsToDecide(viewer, now) });
  const count = (...kinds: Kind[]): number => open.filter(({ kind }) => kinds.some(({ name }) => name === kind)).length;
  const skills = count(review) && (await db.note.count({ where: { ...SKILLS, ...withStatus("pending") } }));
  return {
    approvals: count(approval),
    proposals: count(...CARD_KINDS.proposals),
    questions: count(...CARD_KINDS.questions),
    notes: count(review) - skills,
    skills,
  };
}

export async function waitingCards(
  db: Db,
  viewer: Person,
  tab: z.output<typeof CardTab>,
  now: Date,
): Promise<WaitingCard[]> {
  const rows = await db.decision.findMany({
    where: { kind: { in: CARD_KINDS[tab].map(({ name }) => name) }, ...theirsToDecide(asChooser(viewer), now) },
    orderBy: [{ createdAt: "asc" }, { id: "asc" }],
    take: MAX_SHOWN,
  });
  const cards: WaitingCard[] = [];
  for (const row of rows) {
    const decision = readAny(row);
    if (!decision) continue;
    const { buttons = [], ...card } = await decision.kind.draw(db, decision);
    const choices = buttons
      .flat()
      .map((button) => ({ ...button, takesWords: Boolean(parseAction(button.action)?.choice.prompt) }));
    cards.push({ id: row.id, card, choices, createdAt: row.createdAt.toISOString() });
  }
  return cards;
}

/** Those that are the viewer's to decide come first, and then those that they can only watch. */
export async function waitingBatches(db: Db, viewer: Person, now: Date): Promise<WaitingBatch[]> {
  const asked = await findDecisions(db, approval, theirsToDecide(asChooser(viewer), now));
  const cardOf = new Map(asked.filter(({ payload }) => !payload.single).map((card) => [card.key, card]));
  const pending = await db.approval.groupBy({
    by: ["batchId"],
    where: { status: "pending", ...approvalsSeenBy(viewer) },
    orderBy: [{ _min: { createdAt: "asc" } }, { batchId: "asc" }],
  });
  const ids = pending
    .map(({ batchId }) => batchId)
    .toSorted((a, b) => Number(cardOf.has(b)) - Number(cardOf.has(a)))
    .slice(0, MAX_SHOWN);
  const callsOf = groupBy(await readApprovals(db, viewer, { batchId: { in: ids } }), ({ batch }) => batch);

  const batches: WaitingBatch[] = [];
  for (const id of ids) {
    const card = cardOf.get(id);
    const { lines = [], buttons = [] } = card
      ? await offersOn(db, card.id, await readCalls(db, card.payload.calls))
      : {};
    batches.push({ id, calls: callsOf.get(id) ?? [], script: lines, offers: buttons });
  }
  return batches;
}

/** Does what a button of a decision's card does, with the words that it would have asked for. Returns the outcome. */
export async function pressButton(
  chosen: Pick<Chosen<unknown>, "tx" | "services" | "by">,
  { action, words }: { action: string; words?: string },
): Promise<string> {
  const parsed = parseAction(action);
  if (!parsed) throw new Problem("invalid", "There is no such choice.");
  const { kind, verb, choice, id, number } = parsed;
  if (choice.prompt && !words) throw new Problem("invalid", "words: this choice needs some.");
  const input = choice.numbered ? number : choice.prompt && words;
  return (await choose({ ...chosen, input }, kind, verb, id)).outcome;
}

/** An action is `<verb>:<id>`, with `:<number>` after it if its choice is numbered. */
function parseAction(
  action: string,
): { kind: Kind; verb: string; choice: Kind["choices"][string]; id: string; number: number } | undefined {
  for (const kind of KINDS) {
    for (const [verb, choice] of Object.entries(kind.choices)) {
      if (!action.startsWith(`${verb}:`)) continue;
      const [id = "", number] = action.slice(verb.length + 1).split(/:(?=\d+$)/);
      return { kind, verb, choice, id, number: Number(number) };
    }
  }
  return undefined;
}
