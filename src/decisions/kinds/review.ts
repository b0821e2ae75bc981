// An owner's review of one revision of a note or skill, so that an approval is of exactly the text on its card.

import * as z from "zod";
import { idIn } from "../../authority/chain.ts";
import type { Note } from "../../db/generated/client.ts";
import type { Tx } from "../../db/store.ts";
import { awaitsReview, latestText, type NoteChange, reviewNote } from "../../knowledge/notes.ts";
import { type Button, code, field } from "../../outbox/card.ts";
import { revealed } from "../../text/invisible.ts";
import { someOf } from "../../text/text.ts";
import type { Choice, Closing, Kind } from "../kind.ts";
import { closeDecision, findDecisions, openDecision, openedInLastHour, redrawDecision } from "../lifecycle.ts";

/** For one writer. Any more wait for /notes. */
const CARDS_PER_HOUR = 10;

const Payload = z.object({
  note: z.string(),
  revision: z.int(),
  skill: z.boolean().optional(),
  /** Whether a card went to the owners. None does for an import. */
  sent: z.boolean().optional(),
});
type Payload = z.output<typeof Payload>;

const idOf = ({ id, revision }: Note): string => `${id}:${revision}`;

const reviewing = (approved: boolean): Choice<Payload> => ({
  async settle({ tx, decision: { payload }, by }) {
    const verdict = { approved, revision: payload.revision };
    await followNote(tx, await reviewNote(tx, payload.note, verdict, by.personId));
    return approved ? "Approved." : "Denied.";
  },
});

export const review: Kind<Payload> = {
  name: "review",
  payload: Payload,
  waitsForever: true,

  async draw(db, { id, root, payload }, closing) {
    const note = await db.note.findFirst({ where: { id: payload.note, revision: payload.revision } });
    const lines = [field("Written for", idIn(root ?? "", "person") ?? root ?? "someone who has left")];
    // Text that is neither shared nor waiting for a review goes from the owners' chats.
    if (note && (!closing || closing.status === "approved")) {
      const { title, description, body } = latestText(note);
      const agents = note.agents.includes("*") ? "any agent" : (note.agentId ?? someOf(note.agents));
      const edits = note.edit ? " The approved text stays shared until then." : "";
      lines.push(field("If approved", `everyone who can call ${agents} may be told this.${edits}`));
      lines.push(code(revealed([title, description, body].filter(Boolean).join("\n\n"))));
    }
    const buttons: Button[] = [
      { label: "Approve", action: `note-yes:${id}`, style: "primary" },
      { label: "Deny", action: `note-no:${id}`, style: "danger" },
    ];
    return { title: `${payload.skill ? "Skill" : "Note"} to review`, lines, buttons: [buttons] };
  },

  choices: { "note-yes": reviewing(true), "note-no": reviewing(false) },
};

/**
 * Every change to a note passes here, so that its review follows. With `sendCard`, a new revision's card goes to the
 * owners unless its writer has used up this hour's. Returns whether one went.
 */
export async function followNote(
  tx: Tx,
  { before, note, verdict }: NoteChange,
  { sendCard = false } = {},
): Promise<boolean> {
  if (verdict)
    await showOutcome(tx, note, {
      status: verdict,
      outcome: `${verdict === "approved" ? "Approved" : "Denied"} by ${note.reviewerId ?? "an owner"}.`,
    });
  if (note.revision === before?.revision) return false;
  if (before && awaitsReview(before))
    await showOutcome(tx, before, { status: "edited", outcome: "Edited since. This text is not shared." });

  const { id: key, root, revision } = note;
  const cards = { root, payload: { path: ["sent"], equals: true } };
  const sent = sendCard && (await openedInLastHour(tx, review, cards)) < CARDS_PER_HOUR;
  const payload = { note: key, revision, skill: note.agentId === null, sent };
  await openDecision(tx, review, {
    id: idOf(note),
    key,
    root,
    decider: "owners",
    payload,
    chats: sent ? undefined : [],
  });
  return sent;
}

export async function followDeletion(tx: Tx, note: Note): Promise<void> {
  await showOutcome(tx, note, { status: "deleted", outcome: "The note was deleted." });
  await tx.db.decision.deleteMany({ where: { kind: review.name, key: note.id } });
}

export const followWithdrawal = (tx: Tx, note: Note): Promise<void> =>
  showOutcome(tx, note, { status: "withdrawn", outcome: "The edit was withdrawn." });

/** An owner can stop sharing a note that they approved, so a closed review may get a new outcome. */
async function showOutcome(tx: Tx, note: Note, closing: Closing): Promise<void> {
  const [decision] = await findDecisions(tx.db, review, { id: idOf(note) });
  if (decision && !(await closeDecision(tx, decision, closing))) await redrawDecision(tx, decision, closing);
}
