import type { AuditEvent, History } from "../history.ts";

export const timeOf = ({ createdAt }: AuditEvent) => Date.parse(createdAt);

export const eventsIn = ({ audit }: History, type: string, detail: Record<string, unknown> = {}) =>
  audit.filter(
    (event) => event.type === type && Object.entries(detail).every(([name, value]) => event.detail[name] === value),
  );

/** The events of the runs that `runs` are events of. */
export function ofRuns(events: AuditEvent[], runs: AuditEvent[]): AuditEvent[] {
  const ids = new Set(runs.map(({ run_id }) => run_id));
  return events.filter(({ run_id }) => ids.has(run_id));
}

export const turnsStarted = (history: History) => eventsIn(history, "run_started", { kind: "chat" });
export const failedTurns = (history: History) =>
  ofRuns(eventsIn(history, "run_ended", { status: "failed" }), turnsStarted(history));
export const lostOutcomes = (history: History) => eventsIn(history, "tool_ended", { outcome: "unknown" });
