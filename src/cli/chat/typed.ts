import { readFile, stat, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { MAX_SENT_FILE_BYTES } from "../../channels/terminal/wire.ts";
import { MIB } from "../../input/bytes.ts";
import { Problem } from "../../input/problem.ts";
import { fileProblem } from "../files.ts";
import type { ChatClient } from "./client.ts";
import type { Screen } from "./screen.ts";

/** Acts on one typed line. Returns a few words for the person, if there are any. */
export async function act(client: ChatClient, screen: Screen, line: string): Promise<string | undefined> {
  const [, path] = /^\/attach\s+(.+)$/.exec(line) ?? [];
  if (path) return (await client.say({ text: "", file: await attachment(path) })).toast;
  if (!/^\/\d+$/.test(line)) return (await client.say({ text: line })).toast;

  const choice = screen.choice(Number(line.slice(1)));
  if (!choice) throw new Problem("missing", `There is no button ${line}.`);
  if (choice.kind === "tap") return (await client.tap({ messageId: choice.messageId, action: choice.action })).toast;
  // A model chose the name, so it may neither leave this folder, nor be a hidden file, nor replace one.
  const name = basename(choice.name).replace(/^[.-]+|[\p{Cc}\\:]/gu, "_") || "file";
  await writeFile(name, await client.file(choice.id), { flag: "wx" }).catch(fileProblem("write", name));
  return `Saved ${name}.`;
}

async function attachment(path: string): Promise<{ name: string; mediaType: string; base64: string }> {
  const { size } = await stat(path).catch(fileProblem("read", path));
  if (size > MAX_SENT_FILE_BYTES)
    throw new Problem("too-large", `${path} is larger than ${MAX_SENT_FILE_BYTES / MIB} MiB.`);
  const base64 = await readFile(path, "base64").catch(fileProblem("read", path));
  return { name: basename(path), mediaType: "", base64 };
}
