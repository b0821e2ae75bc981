// Incidents as people read them: with the text of their alerts, and what each triage found.

import * as z from "zod";
import { RunStatus } from "../db/generated/client.ts";
import { type Page, type PageQuery, pageArgs, toPage } from "../db/page.ts";
import type { Db } from "../db/store.ts";
import { Problem } from "../input/problem.ts";
import { withoutMarker } from "../jobs/silence.ts";
import { Incident, toIncident } from "./incidents.ts";

const MAX_ALERTS = 100;

export const ListedIncident = Incident.extend({ text: z.string().optional().describe("Of its most pressing alert.") });

export const IncidentDetail = Incident.extend({
  alerts: z
    .array(z.object({ fingerprint: z.string(), firing: z.boolean(), text: z.string() }))
    .describe(`The ${MAX_ALERTS} most pressing.`),
  findings: z
    .array(z.object({ runId: z.string(), status: z.enum(RunStatus), text: z.string(), createdAt: z.iso.datetime() }))
    .describe("Of every triage that was told of it, newest first."),
});

export type ListedIncident = z.output<typeof ListedIncident>;
export type IncidentDetail = z.output<typeof IncidentDetail>;

export async function listIncidents(
  db: Db,
  query: PageQuery & { status?: ListedIncident["status"] },
): Promise<Page<ListedIncident>> {
  const firing = query.status && { firing: { gt: 0 }, resolved: 0 }[query.status];
  const { items, next } = toPage(query, await db.incident.findMany(pageArgs(query, { firing })), toIncident);
  const texts = await db.$queryRaw<{ id: string; text: string }[]>`
    SELECT id, text FROM unnest(${items.map(({ id }) => id)}::text[]) id, LATERAL (
      SELECT text FROM alerts WHERE "incidentId" = id AND text <> ''
      ORDER BY firing DESC, severity DESC, "changedAt" DESC LIMIT 1) pressing`;
  const textOf = new Map(texts.map(({ id, text }) => [id, text]));
  return { items: items.map((incident) => ({ ...incident, text: textOf.get(incident.id) })), next };
}

export async function getIncident(db: Db, id: string): Promise<IncidentDetail> {
  const row = await db.incident.findUnique({ where: { id } });
  if (!row) throw new Problem("missing", "There is no such incident. One is kept for 30 days after it resolves.");
  const alerts = await db.alert.findMany({
    where: { incidentId: id },
    select: { fingerprint: true, firing: true, text: true },
    orderBy: [{ firing: "desc" }, { severity: "desc" }, { changedAt: "desc" }],
    take: MAX_ALERTS,
  });
  const told = await db.auditEvent.findMany({
    where: { type: "triage_started", detail: { path: ["named"], array_contains: id } },
    select: { runId: true },
  });
  const runs = await db.run.findMany({
    where: { id: { in: [row, ...told].flatMap(({ runId }) => runId ?? []) } },
    select: { id: true, status: true, result: true, createdAt: true },
    orderBy: { createdAt: "desc" },
  });
  const findings = runs.map(({ id: runId, status, result, createdAt }) => ({
    runId,
    status,
    text: withoutMarker(result ?? ""),
    createdAt: createdAt.toISOString(),
  }));
  return { ...toIncident(row), alerts, findings };
}
