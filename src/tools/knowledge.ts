import * as z from "zod";
import { isUnattended } from "../authority/chain.ts";
import { followNote } from "../decisions/kinds/review.ts";
import { Id } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { type NoteChange, NoteText, writeNote } from "../knowledge/notes.ts";
import { latestNotes, searchNotes } from "../knowledge/search.ts";
import { type Card, field } from "../outbox/card.ts";
import { cardTo, post } from "../outbox/post.ts";
import { OUTSIDE } from "../policy/marks.ts";
import { chatOf, isPrivate } from "../runs/audience.ts";
import { defineTool } from "../runs/tools/define-tool.ts";
import { result } from "../runs/tools/tool.ts";
import { type SkillText, toSkillName } from "../skills/skill.ts";
import { draftSkill, SKILLS } from "../skills/skills.ts";
import { someOf } from "../text/text.ts";

const LATEST = { count: 30, chars: 400 };
const FOUND = { count: 5, chars: 8000 };

/** Deputy says this itself, because a model might not. */
const disclosureCard = ({ id, title, agentId, agents }: NoteChange["note"]): Card => ({
  lines: [
    field(agentId ? "Note saved" : "Skill saved", title),
    `The owners can read it, to review it. If they approve, everyone who can call ${agentId ?? someOf(agents)} may be told it. For something that is yours alone, use /remember.`,
  ],
  buttons: [[{ label: `Withdraw the ${agentId ? "note" : "skill"}`, action: `note-withdraw:${id}` }]],
});

function asSkill({ title, body }: { title: string; body: string }, description: string): SkillText {
  const name = toSkillName(title);
  if (Id.safeParse(name).success) return { name, description, body, files: {} };
  throw new Problem(
    "invalid",
    "title: a skill's name is up to 64 Latin letters, digits and dashes, as in weekly-report.",
  );
}

export const knowledgeWrite = defineTool({
  name: "knowledge_write",
  description:
    "Save a team note, which owners review. The same title edits it. For a skill, say in `skill` when to use it.",
  effect: "write",
  args: NoteText.extend({ skill: z.string().trim().max(1024).optional() }),
  run:
    ({ skill, ...text }, { run, snapshot }) =>
    async (tx) => {
      const change = await (skill ? draftSkill(tx, run, asSkill(text, skill)) : writeNote(tx, run, text));
      const { note } = change;
      if (note.revision === change.before?.revision)
        return result(`That ${skill ? "skill" : "note"} exists already, and is ${note.status}.`);
      const asked = await followNote(tx, change, { sendCard: true });
      // A job that keeps one note up to date says so the first time only.
      if (snapshot.person?.role === "member" && !(change.before && isUnattended(snapshot.chain)))
        await post(tx, cardTo(chatOf(run), disclosureCard(note)));
      const how = asked
        ? "were sent it for review"
        : "will find it with /notes, as this hour's review cards are used up";
      if (skill) {
        const saved = `Saved as the skill ${note.title}, for ${someOf(note.agents)}`;
        return result(
          `${saved}. The owners ${how}. Nobody can load this text until they approve, not even its writer.`,
        );
      }
      const namesake = await tx.db.note.findFirst({
        where: { ...SKILLS, title: toSkillName(text.title), root: run.root },
        select: { title: true },
      });
      const hint = namesake ? ` The skill ${namesake.title} is unchanged: to edit that, pass \`skill\`.` : "";
      return result(`Saved as a note. The owners ${how}. Nobody else sees it unless they approve.${hint}`);
    },
});

export const knowledgeList = defineTool({
  name: "knowledge_list",
  description: "List the latest notes, or search them.",
  effect: "read",
  args: z.strictObject({ query: z.string().trim().max(2000).optional() }),
  async run({ query }, { db, now, run, mark }) {
    const scope = { agentId: run.agentId, now, ownedBy: isPrivate(run) ? run.root : undefined };
    const notes = await (query ? searchNotes(db, scope, query, FOUND) : latestNotes(db, scope, LATEST));
    if (notes.length === 0) return result(query ? "No note matches." : "There are no notes.");
    if (notes.some(({ reviewed }) => !reviewed)) mark(OUTSIDE);
    const more = notes.length === LATEST.count ? "\nThere may be older ones: search with a query." : "";
    return result(notes.map((note) => JSON.stringify(note)).join("\n") + more);
  },
});
