import * as z from "zod";
import { isUnattended } from "../authority/chain.ts";
import { askForReview, disclosureCard, showChange } from "../chat/note-cards.ts";
import { NoteText, writeNote } from "../knowledge/notes.ts";
import { latestNotes, searchNotes } from "../knowledge/search.ts";
import { addressOf, cardTo, post } from "../outbox/post.ts";
import { defineTool } from "../runs/define-tool.ts";
import { isPrivate } from "../runs/run.ts";
import { result } from "../runs/tool.ts";

const LATEST = { count: 30, chars: 400 };
const FOUND = { count: 5, chars: 8000 };

export const knowledgeWrite = defineTool({
  name: "knowledge_write",
  description: "Save a note for the team. Owners read and review it. The same title edits it.",
  effect: "write",
  args: NoteText,
  run:
    (text, { run, standing }) =>
    async (tx) => {
      const change = await writeNote(tx, run, text);
      const note = await showChange(tx, change);
      if (note.revision === change.before?.revision) return result(`That note exists already, and is ${note.status}.`);
      const asked = await askForReview(tx, note);
      // A job that keeps one note up to date says so the first time only.
      if (standing.person?.role === "member" && !(change.before && isUnattended(standing.chain)))
        await post(tx, cardTo(addressOf(run.session), disclosureCard(note)));
      const how = asked
        ? "were sent it for review"
        : "will find it with /notes, as this hour's review cards are used up";
      return result(`Saved. The owners ${how}. Nobody else sees it unless they approve.`);
    },
});

export const knowledgeList = defineTool({
  name: "knowledge_list",
  description: "List the latest notes, or search them.",
  effect: "read",
  args: z.strictObject({ query: z.string().trim().max(2000).optional() }),
  async run({ query }, { engine: { store }, run }) {
    const shelf = { agentId: run.agentId, now: store.now(), ownedBy: isPrivate(run) ? run.root : undefined };
    const notes = await (query ? searchNotes(store.db, shelf, query, FOUND) : latestNotes(store.db, shelf, LATEST));
    if (notes.length === 0) return result(query ? "No note matches." : "There are no notes.");
    const more = notes.length === LATEST.count ? "\nThere may be older ones: search with a query." : "";
    return result(notes.map((note) => JSON.stringify(note)).join("\n") + more);
  },
});
