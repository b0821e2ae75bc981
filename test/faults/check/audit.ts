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

/** Of calls that had been given up for lost, or whose run had ended. */
export function lateOutcomes(history: History): AuditEvent[] {
  const lost = new Set(lostOutcomes(history).map(({ detail }) => detail.call));
  const endedAt = new Map(eventsIn(history, "run_ended").map((event) => [event.run_id, timeOf(event)]));
  const isLate = (event: AuditEvent) =>
    lost.has(event.detail.call) || timeOf(event) >= (endedAt.get(event.run_id) ?? Infinity);
  return eventsIn(history, "tool_ended").filter((event) => event.detail.outcome !== "unknown" && isLate(event));
}

/** One verdict for all the calls of a tool that a rule held together. */
export function heldBatches(history: History): AuditEvent[] {
  const keyOf = ({ run_id, createdAt, detail }: AuditEvent) =>
    [run_id, createdAt, detail.tool, detail.rule, detail.ruleName].join();
  const held = eventsIn(history, "tool_verdict", { verdict: "hold" });
  return [...new Map(held.map((event) => [keyOf(event), event])).values()];
}
