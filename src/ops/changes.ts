import type { Alert, Incident } from "../db/generated/client.ts";
import { HOUR_MS } from "../time/time.ts";
import type { Sighting } from "./alertmanager.ts";

/** A repeat is written down this seldom, only to show that its incident is still alive. */
const SEEN_EVERY_MS = HOUR_MS;

type Change = "new" | "escalated" | "grew" | "resolved";

export interface Changes {
  /** The rows to write. */
  incidents: Incident[];
  alerts: Alert[];
}

const keyOf = ({ incidentId, fingerprint }: Pick<Alert, "incidentId" | "fingerprint">): string =>
  `${incidentId} ${fingerprint}`;

/** What a batch of sightings does to the rows that it concerns. Pure, and linear in the batch. */
export function changesFrom(sightings: Sighting[], known: Changes, now: Date): Changes {
  const incidents = new Map(known.incidents.map((incident) => [incident.id, incident]));
  const alerts = new Map(known.alerts.map((alert) => [keyOf(alert), alert]));
  const written = { incidents: new Map<string, Incident>(), alerts: new Map<string, Alert>() };

  // Firing ones first, so that an incident whose alerts hand over within one body never looks resolved.
  for (const { title, ...alert } of sightings.toSorted((a, b) => Number(b.firing) - Number(a.firing))) {
    const { incidentId: id } = alert;
    const before = alerts.get(keyOf(alert));
    let incident = incidents.get(id);
    if (isNews(alert, before)) {
      const row = { ...alert, changedAt: now };
      alerts.set(keyOf(row), row);
      written.alerts.set(keyOf(row), row);
      incident = afterAlert(incident ?? unopened(id, title, now), row, before?.firing ?? false);
    } else if (incident && incident.firing > 0 && now.getTime() - incident.seenAt.getTime() > SEEN_EVERY_MS) {
      incident = { ...incident, seenAt: now };
    } else continue;
    incidents.set(id, incident);
    written.incidents.set(id, incident);
  }
  return { incidents: [...written.incidents.values()], alerts: [...written.alerts.values()] };
}

function isNews(alert: Omit<Alert, "changedAt">, before: Alert | undefined): boolean {
  if (!before) return alert.firing;
  // A retry can bring the end of an earlier episode after the start of a later one.
  if (!alert.firing && alert.startsAt && before.startsAt && alert.startsAt < before.startsAt) return false;
  return alert.firing !== before.firing || (alert.firing && alert.severity > before.severity);
}

function unopened(id: string, title: string, now: Date): Incident {
  const times = { waitingAt: null, changedAt: now, seenAt: now, createdAt: now };
  return { id, title, severity: 0, firing: 0, change: null, runId: null, ...times };
}

function afterAlert(incident: Incident, alert: Alert, wasFiring: boolean): Incident {
  const now = alert.changedAt;
  const firing = incident.firing + Number(alert.firing) - Number(wasFiring);
  const change = changeOf(incident, alert, firing);
  const opens = incident.firing === 0;
  return {
    ...incident,
    firing,
    seenAt: now,
    severity: opens ? alert.severity : Math.max(incident.severity, alert.firing ? alert.severity : 0),
    createdAt: opens ? now : incident.createdAt,
    ...(change && {
      // Growth adds nothing to a change that is still waiting.
      change: change === "grew" ? (incident.change ?? change) : change,
      waitingAt: incident.waitingAt ?? now,
      changedAt: now,
    }),
  };
}

function changeOf(incident: Incident, alert: Alert, firing: number): Change | undefined {
  if (firing === 0) return "resolved";
  if (incident.firing === 0) return "new";
  if (!alert.firing) return undefined;
  if (alert.severity <= incident.severity) return "grew";
  return incident.change === "new" ? "new" : "escalated";
}
