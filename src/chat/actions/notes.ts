import { personLink } from "../../authority/chain.ts";
import { Problem } from "../../config/problem.ts";
import { deleteNote, reviewNote } from "../../knowledge/notes.ts";
import type { Action } from "../command.ts";
import { showChange, showDeleted } from "../note-cards.ts";

const review = (verb: string, approved: boolean): Action => ({
  verb,
  async tap({ tx, person }, argument) {
    if (person.role !== "owner") throw new Problem("forbidden", "Only an owner can review a note.");
    const [id = "", revision] = argument.split(":");
    const decision = { approved, revision: Number(revision), onlyIfPending: true };
    await showChange(tx, await reviewNote(tx, id, decision, person.id));
    return approved ? "Approved." : "Denied.";
  },
});

export const approveNote = review("note-yes", true);
export const denyNote = review("note-no", false);

export const withdrawNote: Action = {
  verb: "note-withdraw",
  async tap({ tx, person }, id) {
    await showDeleted(tx, await deleteNote(tx, id, { by: person.id, writer: personLink(person.id) }));
    return "The note is deleted.";
  },
};
