// A script's calls are ordinary calls of its run. Only their ids, and where their results go, set them apart.

import { whyNotAllowed } from "../../authority/tools.ts";
import type { CallStatus } from "../../db/generated/client.ts";
import { groupBy } from "../../db/group-by.ts";
import type { Tx } from "../../db/store.ts";
import { endPreapprovals, scriptSubject } from "../../preapprovals/preapprovals.ts";
import type { Snapshot } from "../../rules/snapshot.ts";
import { clip, someOf } from "../../text/text.ts";
import type { News } from "../inbox.ts";

export const RUN_SCRIPT = "run_script";

const MAX_SHOWN_CALLS = 30;
const MAX_SHOWN_ARGUMENT_CHARS = 150;
const MAX_SHOWN_GROUPS = 20;

/** How one of a script's calls ended, kept whole until the script ends. */
export interface ScriptResult {
  callId: string;
  status: CallStatus;
  text: string;
  createdAt: Date;
}

export const canScript = (snapshot: Snapshot): boolean =>
  !whyNotAllowed(snapshot, { name: RUN_SCRIPT, effect: "read" });

/** A script has the id of the call that began it, and numbers its own calls in the order in which it makes them. */
export const scriptCallId = (scriptId: string, index: number): string =>
  `${scriptId}.${String(index).padStart(4, "0")}`;

/** The script that made a call, if one did. */
export const scriptOf = (callId: string): string | undefined => /^(.+)\.\d+$/.exec(callId)?.[1];

export const callsOfScript = (runId: string, scriptId: string): { runId: string; id: { startsWith: string } } => ({
  runId,
  id: { startsWith: `${scriptId}.` },
});

/**
 * Keeps the result of a call that a script waits for, and returns the news that wakes the script. Nothing, if the call
 * is not a script's, if the script has ended, or if it has been told another outcome and so must keep to that one.
 */
export async function keepForScript(
  tx: Tx,
  { callId, status, text }: Omit<ScriptResult, "createdAt">,
): Promise<News | undefined> {
  const id = scriptOf(callId);
  if (!id) return undefined;
  const kept = await tx.db.$executeRaw`
    INSERT INTO script_results ("scriptId", "callId", status, text, "createdAt")
    SELECT id, ${callId}, ${status}::"CallStatus", ${text}, ${tx.now} FROM scripts JOIN calls USING (id)
    WHERE id = ${id} AND status = 'asking' ON CONFLICT DO NOTHING`;
  return kept > 0 ? { kind: "script", id } : undefined;
}

/** Drops what scripts that have ended needed only in order to go on. */
export async function releaseScripts(tx: Tx, ids: string[]): Promise<void> {
  await tx.db.scriptResult.deleteMany({ where: { scriptId: { in: ids } } });
  await endPreapprovals(tx, { subject: { in: ids.map(scriptSubject) } }, "script ended");
}

interface MadeCall {
  tool: string;
  status: CallStatus;
  json?: string;
  /** The identical call that it joined, if it did. */
  joins?: string | null;
}

function outcomeOf({ status, joins }: MadeCall): string {
  const outcome = status === "started" || status === "unknown" ? "outcome unknown" : status;
  return joins
    ? `not made again, but given the outcome (${outcome}) of an identical call that waited for approval`
    : outcome;
}

/** What became of a script's calls, a line for each tool and outcome. */
export function describeCalls(calls: MadeCall[]): string {
  const groups = groupBy(calls, (call) => `${call.tool}, ${outcomeOf(call)}`);
  const lines = [...groups].map(([label, alike]) => {
    const all = alike.flatMap(({ json }) => (json === undefined ? [] : clip(json, MAX_SHOWN_ARGUMENT_CHARS)));
    const last = all.length > MAX_SHOWN_CALLS ? `, the last being ${all.at(-1)}` : "";
    return `- ${label}: ${alike.length}${all.length > 0 ? ` (${someOf(all, MAX_SHOWN_CALLS)}${last})` : ""}`;
  });
  const rest = lines.length - MAX_SHOWN_GROUPS;
  return [...lines.slice(0, MAX_SHOWN_GROUPS), ...(rest > 0 ? [`- and ${rest} more kinds`] : [])].join("\n");
}
