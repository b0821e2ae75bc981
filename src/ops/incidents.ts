import * as z from "zod";
import type { Alert, Incident as IncidentRow } from "../db/generated/client.ts";
import { lock } from "../db/locks.ts";
import type { Store, Tx } from "../db/store.ts";
import { DAY_MS, msBefore } from "../time/time.ts";
import { SEVERITIES, type Sighting } from "./alertmanager.ts";
import { changesFrom } from "./changes.ts";

const KEEP_MS = 30 * DAY_MS;

export const Incident = z.object({
  id: z.string(),
  title: z.string(),
  status: z.enum(["firing", "resolved"]),
  severity: z.enum(SEVERITIES),
  firing: z.int().describe("How many of its alerts are firing."),
  awaitsTriage: z.boolean(),
  runId: z.string().optional().describe("Its latest triage."),
  createdAt: z.string(),
  changedAt: z.string(),
});

export const toIncident = (row: IncidentRow): z.output<typeof Incident> => ({
  id: row.id,
  title: row.title,
  status: row.firing > 0 ? "firing" : "resolved",
  severity: SEVERITIES[row.severity] ?? "warning",
  firing: row.firing,
  awaitsTriage: row.waitingAt !== null,
  runId: row.runId ?? undefined,
  createdAt: row.createdAt.toISOString(),
  changedAt: row.changedAt.toISOString(),
});

/** Incidents change under one lock, so their counts and the rate of triage are exact across processes. */
export async function lockOpsRoom(tx: Tx): Promise<void> {
  await lock(tx, "ops room");
}

/** Four statements, however many alerts. Returns how many of them were news. */
export async function takeAlerts(tx: Tx, sightings: Sighting[]): Promise<number> {
  const ids = sightings.map(({ incidentId }) => incidentId);
  await lockOpsRoom(tx);
  const known = {
    incidents: await tx.db.$queryRaw<
      IncidentRow[]
    >`SELECT * FROM incidents WHERE id = ANY(${[...new Set(ids)]}::text[])`,
    alerts: await tx.db.$queryRaw<Alert[]>`
      SELECT alerts.* FROM unnest(${ids}::text[], ${sightings.map(({ fingerprint }) => fingerprint)}::text[]) seen(id, print),
        LATERAL (SELECT * FROM alerts WHERE "incidentId" = seen.id AND fingerprint = seen.print LIMIT 1) alerts`,
  };
  const { incidents, alerts } = changesFrom(sightings, known, tx.now);
  if (incidents.length === 0) return 0;
  await tx.db.$executeRaw`
    WITH changed AS (
      INSERT INTO incidents SELECT * FROM json_populate_recordset(NULL::incidents, ${JSON.stringify(incidents)}::json)
      ON CONFLICT (id) DO UPDATE SET (severity, firing, change, "waitingAt", "changedAt", "seenAt", "createdAt") = (
        EXCLUDED.severity, EXCLUDED.firing, EXCLUDED.change, EXCLUDED."waitingAt", EXCLUDED."changedAt",
        EXCLUDED."seenAt", EXCLUDED."createdAt"))
    INSERT INTO alerts SELECT * FROM json_populate_recordset(NULL::alerts, ${JSON.stringify(alerts)}::json)
    ON CONFLICT ("incidentId", fingerprint) DO UPDATE SET (firing, severity, text, "startsAt", "changedAt") = (
      EXCLUDED.firing, EXCLUDED.severity, EXCLUDED.text, EXCLUDED."startsAt", EXCLUDED."changedAt")`;
  return alerts.length;
}

/** Forgets what resolved a month ago, and what Alertmanager has not mentioned for as long. */
export function pruneIncidents(store: Store): Promise<void> {
  return store.transact(async (tx) => {
    const longAgo = { lt: msBefore(tx.now, KEEP_MS) };
    await lockOpsRoom(tx);
    await tx.db.incident.deleteMany({ where: { seenAt: longAgo, waitingAt: null } });
    await tx.db.alert.deleteMany({ where: { firing: false, changedAt: longAgo } });
    await tx.db.triage.deleteMany({ where: { createdAt: longAgo } });
  });
}
