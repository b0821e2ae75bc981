import * as z from "zod";
import { type AuditEvent, Prisma } from "../db/generated/client.ts";
import { type Page, type PageQuery, toPage } from "../db/page.ts";
import type { Db } from "../db/store.ts";
import { Problem } from "../input/problem.ts";
import { objectOf } from "../text/json.ts";
import { Time } from "../time/time.ts";
import { BATCH } from "./chain.ts";
import { FieldChange } from "./changes.ts";

const name = z.string().max(200).optional();
const Day = z.iso
  .date()
  .transform((day) => `${day}T00:00:00Z`)
  .pipe(Time);
const time = z
  .union([Time, Day], "expected a date or a time, such as 2027-01-31T09:00:00Z")
  .transform((text) => new Date(text))
  .optional();

export const AuditFilter = z.strictObject({
  type: name,
  person: name.describe("What they did or decided, and what their runs did."),
  about: name.describe("The id of a record, or the name of a tool."),
  session: name,
  run_id: name,
  parent_run_id: name,
  since: time.describe("From this time on."),
  until: time.describe("Before this time."),
});
type AuditFilter = z.output<typeof AuditFilter>;

const Detail = z.looseObject({ changes: z.array(FieldChange).nullish() });

export const EventRecord = z.object({
  id: z.number(),
  type: z.string(),
  person: z.string().nullable().describe("The person at the root of the run, or the one who acted."),
  session: z.string().nullable(),
  run_id: z.string().nullable(),
  parent_run_id: z.string().nullable(),
  role: z.string().nullable().describe("As given to `spawn`."),
  by: z.string().nullable().describe("Who acted or decided. Null for what a run or Deputy did."),
  subject: z.object({ kind: z.string(), id: z.string() }).nullable().describe("What it was done to."),
  detail: Detail.describe(
    "Ids, names and counts, which depend on the type. One that creates, edits or deletes a record has `changes`.",
  ),
  createdAt: z.iso.datetime(),
  position: z.number().nullable().describe("Its place in the hash chain, once sealed."),
  seal: z.string().nullable(),
});
type EventRecord = z.output<typeof EventRecord>;

/**
 * The keys of `detail` that can name what an event is about, the most telling first, and the kind that each names.
 * The database's function `audit_names` has the same keys, for its index.
 */
export const SUBJECTS = Object.entries({
  proposal: "proposal",
  grant: "grant",
  preapproval: "pre-approval",
  job: "job",
  note: "note",
  tool: "tool",
  policy: "policy",
  connection: "connection",
  department: "department",
  id: "person",
  user: "peer",
  agent: "agent",
});

/** The events of a run in which another person may act. They name that person in `detail.by`. */
const ACTED_ON = ["approval_decided", "job_fired"];
/** These name the person whom they befell. */
const BEFALLEN = ["job_failed", "job_storm"];

function actorOf({ type, person, runId, detail }: AuditEvent): string | null {
  const { by } = objectOf(detail);
  if (typeof by === "string") return by;
  return runId || BEFALLEN.includes(type) ? null : person;
}

function subjectOf({ detail }: AuditEvent): EventRecord["subject"] {
  for (const [key, kind] of SUBJECTS) {
    const id = objectOf(detail)[key];
    if (typeof id === "string") return { kind, id };
  }
  return null;
}

function toRecord(row: AuditEvent): EventRecord {
  const { id, runId, parentRunId, createdAt, position, detail, ...event } = row;
  return {
    id: Number(id),
    createdAt: createdAt.toISOString(),
    run_id: runId,
    parent_run_id: parentRunId,
    ...event,
    by: actorOf(row),
    subject: subjectOf(row),
    detail: objectOf(detail),
    position: position === null ? null : Number(position),
  };
}

/** The events that fit, in order of time from beyond `from`. In SQL, since Prisma cannot ask the index of names. */
function findEvents(
  db: Db,
  { type, person, about, session, run_id: runId, parent_run_id: parentRunId, since, until }: AuditFilter,
  { order, from, limit }: { order: "ASC" | "DESC"; from?: { createdAt: Date; id: bigint | string }; limit: number },
): Promise<AuditEvent[]> {
  const { sql, raw, join } = Prisma;
  const isNamed = (text: string): Prisma.Sql => sql`audit_names(detail) @> ${JSON.stringify([text])}::jsonb`;
  const conditions = [
    sql`true`,
    ...Object.entries({ type, session, runId, parentRunId }).map(
      ([column, value]) => value !== undefined && sql`${raw(`"${column}"`)} = ${value}`,
    ),
    // Naming the types lets both halves use an index.
    person && sql`(person = ${person} OR type = ANY(${ACTED_ON}::text[]) AND detail->>'by' = ${person})`,
    about && sql`(${isNamed(about)} OR ${isNamed(`tools.${about}`)})`,
    since && sql`"createdAt" >= ${since}`,
    until && sql`"createdAt" < ${until}`,
    from && sql`("createdAt", id) ${raw(order === "ASC" ? ">" : "<")} (${from.createdAt}, ${from.id}::bigint)`,
  ];
  return db.$queryRaw<AuditEvent[]>`
    SELECT * FROM audit WHERE ${join(conditions.filter(Boolean), " AND ")}
    ORDER BY "createdAt" ${raw(order)}, id ${raw(order)} LIMIT ${limit}`;
}

export async function listEvents(db: Db, query: AuditFilter & PageQuery): Promise<Page<EventRecord>> {
  const { limit, cursor } = query;
  if (cursor && !/^\d{1,18}$/.test(cursor.id)) throw new Problem("invalid", "cursor: it belongs to another list");
  return toPage(query, await findEvents(db, query, { order: "DESC", from: cursor, limit: limit + 1 }), toRecord);
}

/** JSON Lines, oldest first, a batch at a time. It holds no connection between batches, however slow the reader. */
export async function* exportEvents(db: Db, filter: AuditFilter): AsyncGenerator<string> {
  let from: AuditEvent | undefined;
  for (;;) {
    const rows = await findEvents(db, filter, { order: "ASC", from, limit: BATCH });
    from = rows.at(-1);
    if (!from) return;
    yield rows.map((row) => `${JSON.stringify(toRecord(row))}\n`).join("");
  }
}
