import { expect } from "vitest";
import { approvingCommand } from "./approving.ts";
import type { Row } from "./channels.ts";
import type { Install } from "./install.ts";
import { copyRow } from "./seed.ts";
import { figure } from "./table.ts";

const ROOT = "'person:boss'";
const SESSION = "'past-person:boss'";

/** The owner erases the messages that `addHistory` gave them, with a transcript as long and a run for every two. */
export async function forgettingCase(install: Install, goes: number, messages: number): Promise<Row> {
  const { sql } = install;
  const runId = "'past-' || n";
  const ofRun = { id: runId, treeId: runId, sessionId: SESSION, root: ROOT, createdAt: "now() - interval '5 days'" };
  await copyRow(install, "runs", "status = 'done'", [1, messages / 2], ofRun);
  await sql(`CREATE SCHEMA kept; CREATE TABLE kept.history AS SELECT * FROM history WHERE "sessionId" = ${SESSION}`);

  async function addTranscript(): Promise<void> {
    await copyRow(install, "entries", "true", [1, messages], { sessionId: SESSION, seq: "n" });
    await sql("VACUUM ANALYZE history, entries, runs");
  }
  await addTranscript();

  const forget = approvingCommand("/forget", "Your history is erased.");
  async function undo(): Promise<void> {
    const theirs = `"sessionId" IN (SELECT id FROM sessions WHERE root = ${ROOT})`;
    expect(await sql(`SELECT FROM history WHERE ${theirs} UNION SELECT FROM entries WHERE ${theirs}`)).toEqual([]);
    await sql("INSERT INTO history SELECT * FROM kept.history");
    await addTranscript();
  }
  return [`/forget of ${figure(messages)} messages${goes === 1 ? " (one sample)" : ""}`, goes, forget, { undo }];
}
