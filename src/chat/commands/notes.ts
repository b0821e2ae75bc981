import { notice } from "../../outbox/card.ts";
import { post } from "../../outbox/post.ts";
import { type Command, privately } from "../command.ts";
import { reviewLetter } from "../note-cards.ts";

const MAX_SHOWN = 5;

export const notes: Command = {
  name: "notes",
  summary: "Notes that wait for a review",
  ownersOnly: true,
  personal: true,
  async run(context) {
    const { tx } = context;
    const where = { status: "pending" as const };
    const oldest = await tx.db.note.findMany({ where, orderBy: { createdAt: "asc" }, take: MAX_SHOWN });
    const total = await tx.db.note.count({ where });
    await post(tx, ...oldest.map((note) => reviewLetter(privately(context), note)));
    if (total === 0) return notice("No note is waiting for a review.");
    return total > MAX_SHOWN ? notice(`Those are the oldest ${MAX_SHOWN} of ${total}.`) : [];
  },
};
