// A run ends in one way, whatever ended it: its row is updated, and `afterEnd` tells everyone in the same transaction.

import { recordEvent } from "../audit/events.ts";
import type { Prisma } from "../db/generated/client.ts";
import { lockCaller } from "../db/locks.ts";
import type { Tx } from "../db/store.ts";
import { cardTo, post } from "../outbox/post.ts";
import { chatOf } from "./audience.ts";
import { endCall } from "./calls/end.ts";
import type { Ending, Listeners } from "./engine.ts";
import { readMarks } from "./marks.ts";
import { failureCard } from "./notices.ts";
import { RUN_FIELDS, type Run, runEvent } from "./run.ts";
import { releaseScripts } from "./scripts/calls.ts";
import { callsBefore, runsBefore } from "./states.ts";

/** Ends the live runs that match, as failed or cancelled. Returns how many there were. */
export async function endRuns(
  tx: Tx,
  listeners: Listeners,
  where: Prisma.RunWhereInput,
  ending: Ending & { status: "failed" | "cancelled"; by?: string },
): Promise<number> {
  const { status, text, by } = ending;
  const live = { AND: [where, { status: { in: runsBefore(status) } }] };
  const roots = await tx.db.run.findMany({ where: live, select: { root: true }, orderBy: { root: "asc" } });
  if (roots.length === 0) return 0;
  for (const root of new Set(roots.map((run) => run.root))) await lockCaller(tx, root);

  const ended = await tx.db.run.updateManyAndReturn({
    where: live,
    data: { status, result: text, inbox: [], endedAt: tx.now },
    select: { id: true },
  });
  const runIds = ended.map(({ id }) => id);
  await tx.db.longResult.deleteMany({ where: { runId: { in: runIds } } });
  const runs = await tx.db.run.findMany({ where: { id: { in: runIds } }, select: RUN_FIELDS });
  await recordEvent(tx, ...runs.map((run) => runEvent(run, "run_ended", { status, by })));
  await afterEnd(tx, listeners, runs, ending);
  if (status === "cancelled") tx.announce({ topic: "cancelled", runIds });
  return runs.length;
}

export const cancelled = (text: string, { silent = false } = {}): Ending & { status: "cancelled" } => ({
  status: "cancelled",
  text,
  silent,
});

/** Tells whoever waited for these runs, and ends whatever they waited for. A run that is done waited for nothing. */
export async function afterEnd(tx: Tx, listeners: Listeners, runs: Run[], ending: Ending): Promise<void> {
  for (const run of runs) {
    if (run.kind === "child") await reportToParent(tx, listeners, run, ending);
    else if (run.kind !== "chat") await listeners.reporters[run.kind]?.(tx, run, ending);
    else if (!ending.silent) await post(tx, { ...cardTo(chatOf(run), failureCard(run, ending)), runId: run.id });
  }
  if (ending.status === "done") return;

  const runIds = runs.map(({ id }) => id);
  const why = ending.status === "failed" ? "Its run failed." : ending.text;
  await endRuns(tx, listeners, { parentId: { in: runIds } }, cancelled(why));
  await listeners.decisions.cancel(tx, runIds, why);
  const scripts = await tx.db.script.findMany({ where: { runId: { in: runIds } }, select: { id: true } });
  // A script that was held has a card, and other calls may have joined it.
  for (const { id } of scripts)
    if ((await endCall(tx, id, { status: "cancelled", text: why }))?.wasHeld)
      await listeners.decisions.showOutcome(tx, id);
  if (scripts.length > 0)
    await releaseScripts(
      tx,
      scripts.map(({ id }) => id),
    );
  await tx.db.call.updateMany({
    where: { runId: { in: runIds }, status: { in: callsBefore("cancelled") } },
    data: { status: "cancelled" },
  });
}

async function reportToParent(tx: Tx, listeners: Listeners, child: Run, { status, text }: Ending): Promise<void> {
  const { id, agentId, callId } = child;
  if (!callId) return;
  await tx.db.run.updateMany({ where: { id }, data: { detachAt: null, deadline: null } });
  const how = { done: "answered", failed: "failed", cancelled: "was cancelled" }[status];
  const ended = await endCall(tx, callId, {
    status,
    marks: [...(await readMarks(tx.db, child.sessionId))],
    text: `${agentId} (subtask ${id}) ${how}:\n${text}`,
  });
  if (ended?.wasHeld) await listeners.decisions.showOutcome(tx, callId);
}
