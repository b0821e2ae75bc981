// A skill is a procedure in the Agent Skills format. It is stored and reviewed as a note: its name is the note's title.
// It is only text. Whatever it says, a run has the tools that its rows give it.
import * as z from "zod";
import { MIB } from "../input/bytes.ts";
import { Id } from "../input/ids.ts";
import { someOf } from "../text/text.ts";

const MAX_FILES = 500;
export const MAX_SKILL_BYTES = 4 * MIB;
export const MAX_IMPORT_BYTES = 32 * MIB;
/** In a skill's `agents`: every agent, those made later too. */
export const EVERY_AGENT = "*";

const Path = z
  .string()
  .max(300)
  .refine(
    (path) => path.split("/").every((part) => /^(?!\.\.?$)[^\\\p{Cc}]+$/u.test(part)),
    "expected a path inside the skill, such as references/prices.md",
  );

export const Files = z.record(Path, z.string());

export const SkillText = z.strictObject({
  name: Id,
  // The format allows 1,024 characters, but published skills go beyond that.
  description: z.string().trim().min(1).max(4000).describe("What it does, and when to use it."),
  body: z.string().trim().min(1).max(200_000),
  files: Files.refine((files) => Object.keys(files).length <= MAX_FILES, `expected at most ${MAX_FILES} files`)
    .refine(
      (files) => Object.values(files).reduce((sum, text) => sum + Buffer.byteLength(text), 0) <= MAX_SKILL_BYTES,
      `expected at most ${MAX_SKILL_BYTES / MIB} MiB in all`,
    )
    .default({}),
});
export type SkillText = z.output<typeof SkillText>;

export const SkillAgents = z.array(z.union([Id, z.literal(EVERY_AGENT)], "expected an agent's id, or *")).max(1000);

/** "Weekly Report" as a skill's name. Empty if it has no Latin letter or digit. */
export function toSkillName(title: string): string {
  const words = title.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return words.match(/[a-z0-9]+/g)?.join("-") ?? "";
}

const isJavaScript = (path: string): boolean => /\.[cm]?js$/i.test(path);

const OTHER_PROGRAM = /\.(py|sh|bash|zsh|ps1|bat|cmd|rb|pl|php|r|ts|go)$/i;
const NEEDS_NODE = /\brequire\s*\(|^\s*import\b[^(]|^\s*export\s|\bmodule\.exports\b|\bprocess\.(argv|env)/m;
const SHELL_BLOCK = /^[ \t]*(```|~~~)[ \t]*(bash|sh|shell|zsh|console|powershell|pwsh|cmd)\b/im;
const SHELL_COMMAND = /`(python3?|pip3?|npx|npm|bash|curl|git|gh|uv) [^`\n]+`/;

/** The files that `skills.run` can run. */
export const scriptsIn = (files: SkillText["files"]): string[] =>
  Object.entries(files).flatMap(([path, text]) => (isJavaScript(path) && !NEEDS_NODE.test(text) ? path : []));

/** What a skill expects that no agent here has. */
export function shellWarnings({ body, files }: Pick<SkillText, "body" | "files">): string[] {
  const programs = Object.entries(files)
    .filter(([path, text]) =>
      isJavaScript(path) ? NEEDS_NODE.test(text) : OTHER_PROGRAM.test(path) || text.startsWith("#!"),
    )
    .map(([path]) => path);
  if (programs.length > 0) return [`It needs a shell to run ${someOf(programs, 3)}, and Deputy has none.`];
  const hasCommands = SHELL_BLOCK.test(body) || SHELL_COMMAND.test(body);
  return hasCommands ? ["Its instructions hold commands for a shell, and Deputy has none."] : [];
}
