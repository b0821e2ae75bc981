import * as z from "zod";
import { toolsWithin } from "../authority/tools.ts";
import { Problem } from "../input/problem.ts";
import type { Engine } from "../runs/engine.ts";
import { tellRun } from "../runs/inbox.ts";
import { RUN_SCRIPT } from "../runs/scripts/calls.ts";
import { defineTool } from "../runs/tools/define-tool.ts";

/** All of it must fit on a card. */
const MAX_CODE_CHARS = 50_000;

/** Only stores the script. The run's loop then runs it: see `runs/scripts/`. */
export const runScript = defineTool({
  name: RUN_SCRIPT,
  description:
    "Run an async JavaScript function body, for exact sums or many calls. You get what it returns and logs. No imports, network or Intl. Await tools.<name>(args) (whole result, JSON parsed; throws on failure), files.text(path), files.rows(path, {sheet}?) (CSV or workbook as objects; numbers parsed, dates ISO), files.write(path, textOrRows) (csv, xlsx, json).",
  effect: "read",
  args: z.strictObject({ code: z.string().min(1).max(MAX_CODE_CHARS) }),
  async run({ code }, { run, callId: id, snapshot, inScript }, { toolbox }: Pick<Engine, "toolbox">) {
    if (inScript) throw new Problem("invalid", "A script cannot start another. Call a function instead.");
    const all = await toolbox.list(snapshot.connectionsRevision, snapshot.logins);
    const tools = toolsWithin(snapshot, all).map(({ name }) => name);
    return async (tx) => {
      await tx.db.script.createMany({ data: { id, runId: run.id, code, tools, createdAt: tx.now } });
      await tellRun(tx, run.id, { kind: "script", id }, { awaited: false });
      return { kind: "parked", blocking: true };
    };
  },
});
