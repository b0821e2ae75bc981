import { changesOf } from "../audit/changes.ts";
import type { AuditEvent } from "../audit/events.ts";
import { type JobRow, toJob, webhookOf } from "./job.ts";

const AUDITED = ["agent", "cron", "every", "at", "webhook", "timezone", "deliverTo", "paused", "createdBy"];

function audited(row: JobRow): object {
  const { agent, prompt, cron, every, at, timezone, deliverTo, paused, createdBy } = toJob(row);
  return { agent, prompt, cron, every, at, webhook: webhookOf(row), timezone, deliverTo, paused, createdBy };
}

type Versions = { before?: JobRow; after: JobRow } | { before: JobRow; after?: undefined };

export function jobEvent(type: string, { before, after }: Versions, person?: string): AuditEvent {
  const job = after ?? before;
  const changes = changesOf(before && audited(before), after && audited(after), AUDITED);
  return { type, person, detail: { job: job.id, agent: job.agentId, chain: job.chain, changes } };
}
