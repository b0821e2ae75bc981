import { revealed } from "../approvals/cards.ts";
import { idIn } from "../authority/chain.ts";
import type { Note } from "../db/generated/client.ts";
import type { Tx } from "../db/store.ts";
import type { NoteChange } from "../knowledge/notes.ts";
import { type Card, code, concluded, field } from "../outbox/card.ts";
import type { Address } from "../outbox/channel.ts";
import { privateChats } from "../outbox/chats.ts";
import { cardTo, type Letter, post, redraw } from "../outbox/post.ts";

const CARDS_AN_HOUR = 10;

const noteKey = ({ id, revision }: Note): string => `note:${id}:${revision}`;
const writerOf = ({ root }: Note): string => idIn(root ?? "", "person") ?? root ?? "someone who has left";

/** Its buttons name the revision, so an approval is of exactly this text. */
function reviewCard(note: Note): Card {
  const { id, revision, agentId, title, body } = note;
  return {
    title: "Note to review",
    lines: [
      field("Written for", writerOf(note)),
      field("If approved", `everyone who can call ${agentId} may be told this.`),
      code(revealed(`${title}\n\n${body}`)),
    ],
    buttons: [
      [
        { label: "Approve", action: `note-yes:${id}:${revision}`, style: "primary" },
        { label: "Deny", action: `note-no:${id}:${revision}`, style: "danger" },
      ],
    ],
  };
}

export const reviewLetter = (to: Address, note: Note): Letter => ({
  ...cardTo(to, reviewCard(note)),
  cardKey: noteKey(note),
});

/** Sends the owners a card, unless the note's writer has used up this hour's. Returns whether it did. */
export async function askForReview(tx: Tx, note: Note): Promise<boolean> {
  const key = `note-cards:${tx.now.toISOString().slice(0, 13)}:${note.root}`;
  const { tokens: asked } = await tx.db.tally.upsert({
    where: { key },
    create: { key, tokens: 1, createdAt: tx.now },
    update: { tokens: { increment: 1 } },
  });
  if (asked > CARDS_AN_HOUR) return false;
  await post(tx, ...(await privateChats(tx.db)).map((to) => reviewLetter(to, note)));
  return true;
}

/** Deputy says this itself, because a model might not. */
export const disclosureCard = ({ id, title, agentId }: Note): Card => ({
  lines: [
    field("Note saved", title),
    `The owners can read it, to review it. If they approve, everyone who can call ${agentId} may be told it. For something that is yours alone, use /remember.`,
  ],
  buttons: [[{ label: "Withdraw the note", action: `note-withdraw:${id}` }]],
});

/** Shows on every copy of a note's card what has become of it, and passes the note on. */
export async function showChange(tx: Tx, { before, note }: NoteChange): Promise<Note> {
  if (!before) return note;
  const reviewer = note.reviewerId ?? "an owner";
  if (note.revision !== before.revision) await takeBack(tx, before, "Edited since. This text is not shared.");
  else if (note.status === before.status) return note;
  else if (note.status === "denied") await takeBack(tx, note, `Denied by ${reviewer}.`);
  else await redraw(tx, noteKey(note), concluded(reviewCard(note), `Approved by ${reviewer}.`));
  return note;
}

export const showDeleted = (tx: Tx, note: Note): Promise<void> => takeBack(tx, note, "The note was deleted.");

/** Text that is neither shared nor waiting for a review goes from the owners' chats. */
const takeBack = (tx: Tx, note: Note, outcome: string): Promise<void> =>
  redraw(tx, noteKey(note), { title: "Note to review", lines: [field("Written for", writerOf(note))], outcome });
