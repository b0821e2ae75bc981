import { recordEvent } from "../audit/events.ts";
import { missingRow } from "../authority/rows.ts";
import { rootClaims, type Tokens } from "../authority/token.ts";
import type { Sql, Tx } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import { alertMarks } from "../policy/marks.ts";
import { readSnapshot } from "../rules/snapshot.ts";
import { audienceAt } from "../runs/audience.ts";
import type { Engine } from "../runs/engine.ts";
import { startRun } from "../runs/start.ts";
import { readSettings } from "../settings/settings.ts";
import { msBefore } from "../time/time.ts";
import { CRITICAL } from "./alertmanager.ts";
import { ALERTS_EACH, type Changed, DETAILED, factsOf, NAMED, requestFor } from "./brief.ts";
import { lockOpsRoom } from "./incidents.ts";
import { isTimeToTriage, type Waiting, WINDOW_MS } from "./pace.ts";
import { opsChats, postFacts } from "./report.ts";

/** Starts one triage of everything that has changed, if it is time. With nothing waiting, it is one look at an index. */
export async function sweepIncidents({ store, tokens }: Engine): Promise<void> {
  if (!(await isDue(store.hot, store.now()))) return;
  await store.transact(async (tx) => {
    await lockOpsRoom(tx);
    if (await isDue(tx.db, tx.now)) await startTriage(tx, tokens);
  });
}

async function isDue(db: Sql, now: Date): Promise<boolean> {
  const [waiting] = await db.$queryRaw<Waiting[]>`
    SELECT min("waitingAt") AS "firstAt", max("changedAt") AS "lastAt",
      bool_or(severity = ${CRITICAL} AND change IN ('new', 'escalated')) AS "turnedCritical",
      bool_or(severity = ${CRITICAL} AND change = 'grew') AS "criticalGrew"
    FROM incidents WHERE "waitingAt" IS NOT NULL HAVING count(*) > 0`;
  if (!waiting) return false;
  const recent = await db.$queryRaw<{ createdAt: Date }[]>`
    SELECT "createdAt" FROM triages WHERE "createdAt" > ${msBefore(now, WINDOW_MS)}`;
  return isTimeToTriage(
    waiting,
    recent.map(({ createdAt }) => createdAt),
    now,
  );
}

async function startTriage(tx: Tx, tokens: Tokens): Promise<void> {
  const id = newId();
  const chain = ["ops"];
  const { agent: agentId } = (await readSettings(tx.db)).ops;
  const snapshot = await readSnapshot(tx.db, { agentId, chain, toolLimits: [], direct: false }, tx.now);
  const obstacle = snapshot
    ? missingRow(snapshot.agent, snapshot.chain)?.text
    : `There is no agent "${agentId}". An owner can change the setting ops.agent.`;

  const changed = await takeChanges(tx, obstacle ? null : id);
  const facts = factsOf(changed);
  await tx.db.triage.createMany({ data: { id, facts, createdAt: tx.now } });
  await recordEvent(tx, {
    type: obstacle ? "triage_refused" : "triage_started",
    runId: obstacle ? null : id,
    detail: { agent: agentId, incidents: changed.total, named: changed.incidents.map((incident) => incident.id) },
  });
  await postFacts(tx, obstacle ? [...facts, `There can be no triage. ${obstacle}`] : facts);
  if (obstacle) return;

  // Charts and files go to one chat.
  const session = audienceAt((await opsChats(tx.db))[0]);
  const claims = rootClaims(id, chain, tx.now);
  const request = requestFor(changed);
  await startRun(tx, tokens, { kind: "ops", agentId, claims, request, marks: alertMarks(request), session });
}

/** Marks every waiting change as taken up, and returns the most pressing. */
async function takeChanges(tx: Tx, runId: string | null): Promise<Changed> {
  const incidents = await tx.db.$queryRaw<Changed["incidents"]>`
    SELECT *, CASE WHEN rank > ${DETAILED} THEN '{}' ELSE ARRAY(
      SELECT text FROM alerts WHERE "incidentId" = pressing.id AND text <> '' AND (firing OR pressing.firing = 0)
      ORDER BY severity DESC, "changedAt" DESC LIMIT ${ALERTS_EACH}) END AS samples
    FROM (
      SELECT *, row_number() OVER (ORDER BY firing = 0, severity DESC, change = 'grew', "changedAt" DESC, id) AS rank
      FROM incidents WHERE "waitingAt" IS NOT NULL ORDER BY rank LIMIT ${NAMED}
    ) pressing ORDER BY rank`;
  const { count: total } = await tx.db.incident.updateMany({
    where: { waitingAt: { not: null } },
    data: { waitingAt: null, change: null, runId },
  });
  return { incidents, total };
}
