import type { Tx } from "../db/store.ts";
import type { FieldChange } from "./changes.ts";

type Fact = string | number | boolean | null | undefined;

/** Ids, names, counts and what `changesOf` gives. Never message text, prompt text, arguments or a secret. */
export interface AuditEvent {
  type: string;
  /** The person at the root of a run, or the one who acted. */
  person?: string | null;
  session?: string | null;
  runId?: string | null;
  parentRunId?: string | null;
  role?: string | null;
  detail?: Record<string, Fact | string[] | FieldChange[] | Record<string, Fact>>;
}

export async function recordEvent(tx: Tx, ...events: AuditEvent[]): Promise<void> {
  await tx.db.auditEvent.createMany({
    data: events.map((event) => ({ ...event, detail: event.detail ?? {}, createdAt: tx.now })),
  });
}
