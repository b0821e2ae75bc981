// Agents and skills as files, in and out. The command, the API and the console all come through this folder.
import { basename } from "node:path";
import * as z from "zod";
import { Profile } from "../agents/profile.ts";
import { Problem, parseInput } from "../input/problem.ts";
import { storable } from "../input/storable.ts";
import { type Folder, folderInZip, folderOfOne } from "../skills/folder.ts";
import { readSkills } from "../skills/read.ts";
import { SkillAgents, SkillText, shellWarnings } from "../skills/skill.ts";
import { decodeText } from "../text/decode.ts";
import { isObject } from "../text/json.ts";

/** They are saved in one transaction. */
const MAX_RECORDS = 2000;

export type Source = { name: string; bytes: Uint8Array } | Folder;

const ExportedSkill = SkillText.extend({ agents: SkillAgents.optional() });
export type ExportedSkill = z.output<typeof ExportedSkill>;

/** What an export with skills holds, or what `GET /api/agents` answers. */
const Lists = z.strictObject({
  agents: z.array(Profile).default([]),
  skills: z.array(ExportedSkill).default([]),
  next: z.string().nullish(),
});

export interface Batch {
  agents: Profile[];
  /** `warnings` say what was left out, or will not work. */
  skills: (ExportedSkill & { warnings: string[] })[];
}

/** All that the sources hold. Throws a `Problem` that names the file and the field. */
export function readBatch(sources: Source[]): Batch {
  const read = sources.map((source) => ({ file: source.name, ...readSource(source) }));
  const seen = new Map<string, string>();
  for (const { file, agents, skills } of read) {
    for (const what of [...agents.map(({ id }) => `agent "${id}"`), ...skills.map(({ name }) => `skill "${name}"`)]) {
      const first = seen.get(what);
      if (first !== undefined) throw new Problem("conflict", `${file}: the ${what} appears twice (first in ${first})`);
      seen.set(what, file);
    }
  }
  if (seen.size > MAX_RECORDS) throw new Problem("too-large", `Import at most ${MAX_RECORDS} records at a time.`);
  return { agents: read.flatMap(({ agents }) => agents), skills: read.flatMap(({ skills }) => skills) };
}

function readSource(source: Source): Batch {
  if (!("bytes" in source)) return skillsIn(source);
  const { name, bytes } = source;
  if (/\.(zip|skill)$/i.test(name)) return skillsIn(folderInZip(basename(name), bytes));
  if (/\.md$/i.test(name)) return skillsIn(folderOfOne(name, bytes));
  try {
    return recordsIn(storable(JSON.parse(decodeText(bytes))));
  } catch (error) {
    if (error instanceof Problem) throw new Problem(error.kind, `${name}: ${error.message}`);
    if (error instanceof SyntaxError)
      throw new Problem("invalid", `${name} is not JSON: ${error.message.replace(/\s+/g, " ")}`);
    throw error;
  }
}

const skillsIn = (folder: Folder): Batch => ({
  agents: [],
  skills: readSkills([folder]).map(({ text, warnings }) => ({ ...text, warnings })),
});

function recordsIn(value: unknown): Batch {
  const isLists = isObject(value) && !("id" in value) && ("agents" in value || "skills" in value);
  const { agents, skills } = isLists
    ? parseInput(Lists, value)
    : { agents: Array.isArray(value) ? parseInput(z.array(Profile), value) : [parseInput(Profile, value)], skills: [] };
  if (agents.length + skills.length === 0) throw new Problem("invalid", "it holds no profile");
  return { agents, skills: skills.map((skill) => ({ ...skill, warnings: shellWarnings(skill) })) };
}
