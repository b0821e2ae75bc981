import { posix } from "node:path";
import * as z from "zod";
import type { Db } from "../db/store.ts";
import { canScript } from "../runs/scripts/calls.ts";
import { defineTool } from "../runs/tools/define-tool.ts";
import { failure, result } from "../runs/tools/tool.ts";
import { Files, scriptsIn, shellWarnings } from "../skills/skill.ts";
import { sharedWith } from "../skills/skills.ts";
import { clip, someOf } from "../text/text.ts";
import { Offset, pageFor, pageOf } from "./paging.ts";

const MAX_FILES_NAMED = 150;

export const skillRead = defineTool({
  name: "skill_read",
  description: "Read a skill or its files.",
  effect: "read",
  args: z.strictObject({ name: z.string().trim().max(200), path: z.string().max(300).optional(), offset: Offset }),
  async run({ name, path, offset }, context) {
    const { db, run } = context;
    const skill = await db.note.findFirst({ where: { ...sharedWith(run.agentId), title: name.toLowerCase() } });
    if (!skill) {
      const list = pageOf(await listSkills(db, run.agentId), offset);
      return name === "*" ? result(list) : failure(`There is no skill "${name}". ${list}`);
    }
    const files = Files.parse(skill.files ?? {});
    const wanted = posix.normalize(path || "SKILL.md");
    if (wanted === "SKILL.md") {
      const text = instructions(skill.title, skill.body, files, canScript(context.snapshot));
      return result(pageFor(context, text, offset));
    }
    const text = new Map(Object.entries(files)).get(wanted);
    if (text !== undefined) return result(pageFor(context, text, offset));
    return failure(
      `The skill has no file ${wanted}. It has: ${someOf(["SKILL.md", ...Object.keys(files).sort()], MAX_FILES_NAMED)}.`,
    );
  },
});

async function listSkills(db: Db, agentId: string): Promise<string> {
  const select = { title: true, description: true };
  const skills = await db.note.findMany({ where: sharedWith(agentId), select, orderBy: { title: "asc" } });
  const lines = skills.map(({ title, description }) => `- ${title}: ${clip(description ?? "", 200)}`);
  return lines.length > 0 ? `This agent's skills:\n${lines.join("\n")}` : "This agent has no skills.";
}

/** Skills are mostly written for agents with a shell and a disk, so the model is first told how things differ here. */
function instructions(name: string, body: string, files: Record<string, string>, mayScript: boolean): string {
  const paths = Object.keys(files).sort();
  const scripts = mayScript ? scriptsIn(files).sort() : [];
  const notes = [
    paths.length > 0 && `Read its files with skill_read and a path: ${someOf(paths, MAX_FILES_NAMED)}.`,
    scripts.length > 0 && `In run_script, \`await skills.run("${name}", path, input)\` runs ${someOf(scripts)}.`,
    shellWarnings({ body, files }).length > 0 &&
      "There is no shell here. Do such steps with your tools, or say that you could not.",
  ].filter(Boolean);
  return notes.length > 0 ? `[From Deputy: ${notes.join(" ")}]\n\n${body}` : body;
}
