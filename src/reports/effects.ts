// What a write takes with it. This knows nothing of any operation: it looks at what exists before and after one.
import { describeChange, inForce, toGrant } from "../agents/grants.ts";
import { GRIFFIN } from "../agents/personal.ts";
import { type Link, personLink } from "../authority/chain.ts";
import { Prisma } from "../db/generated/client.ts";
import type { Tx } from "../db/store.ts";
import { someOf } from "../text/text.ts";
import { confinedTo, type Viewer } from "./viewer.ts";

const { sql, raw } = Prisma;

const MAX_NAMED = 20;

interface Item {
  /** The record that it is, or is part of. */
  record: string;
  part?: string;
  name: string;
  /** Whose it is. Without this, a member is never told its name. */
  root?: Link | null;
}

/** A set of things, and what it means when some are no longer in it. */
interface Watch {
  /** `#` stands for how many, with the noun. */
  says: string;
  noun: [one: string, many: string];
  /** What leaves the set is gone, so nothing more is said of it. */
  deletes?: true;
  /** Worth saying even of the record that is being written. */
  grave?: true;
  read(tx: Tx, viewer: Viewer): Promise<Item[]>;
}

const rowsOf =
  (query: Prisma.Sql): Watch["read"] =>
  ({ db }) =>
    db.$queryRaw<Item[]>(query);

/** A person's or department's name for a column such as `person:ann`. Any other caller stays as it is written. */
const nameIn = (column: string): Prisma.Sql =>
  raw(`coalesce(
    (SELECT name FROM people WHERE ${column} ~ '^(person|team):' AND people.id = split_part(${column}, ':', 2)),
    (SELECT name FROM departments WHERE ${column} ~ '^department:' AND departments.id = split_part(${column}, ':', 2)),
    (SELECT 'the job ' || ${GIST} FROM jobs WHERE ${column} ~ '^job:' AND jobs.id = split_part(${column}, ':', 2)),
    ${column})`);

const GIST = String.raw`'“' || regexp_replace(left(prompt, 60), '\s+', ' ', 'g') || CASE WHEN length(prompt) > 60 THEN '…”' ELSE '”' END`;
const JOBS = sql`SELECT 'job:' || id AS record, ${raw(GIST)} AS name, root FROM jobs`;
const PEOPLE = sql`SELECT 'person:' || id AS record, name FROM people`;
/** A restriction's id is Deputy's, and means nothing to a reader. */
const POLICIES = sql`
  SELECT 'policy:' || id AS record, coalesce(
    (SELECT name || '''s restriction on ' || (rule #>> '{tools,0}') FROM people WHERE people.id = "addedBy"), id) AS name,
    'person:' || "addedBy" AS root
  FROM policies`;
/** Skills too. A denied one's title is its writer's alone. */
const NOTES = sql`
  SELECT CASE WHEN "agentId" IS NULL THEN 'skill:' || title ELSE 'note:' || id END AS record,
    CASE WHEN status = 'denied' THEN 'a private one' ELSE '“' || title || '”' END
      || coalesce(' by ' || ${nameIn("root")}, '') AS name
  FROM notes`;

const PERSON: Watch["noun"] = ["person", "people"];
const POLICY: Watch["noun"] = ["policy", "policies"];
const NOTE: Watch["noun"] = ["note or skill", "notes or skills"];

/** Deletions come first. */
const WATCHES: Watch[] = [
  {
    says: "Deletes #",
    noun: ["agent", "agents"],
    deletes: true,
    read: rowsOf(sql`SELECT 'agent:' || id AS record, label AS name FROM agents`),
  },
  { says: "Removes #", noun: PERSON, deletes: true, read: rowsOf(PEOPLE) },
  { says: "Deletes #", noun: POLICY, deletes: true, read: rowsOf(POLICIES) },
  { says: "Deletes #", noun: ["job", "jobs"], deletes: true, read: rowsOf(JOBS) },
  { says: "Deletes #", noun: NOTE, deletes: true, read: rowsOf(NOTES) },
  {
    says: "Deletes the files of #",
    noun: ["workspace", "workspaces"],
    read: rowsOf(sql`
      SELECT 'workspace:' || root AS record, "agentId" AS part, ${nameIn("root")} || '''s with ' || label AS name
      FROM (SELECT DISTINCT root, "agentId" FROM files) files JOIN agents ON agents.id = "agentId"`),
  },
  {
    says: "Erases the conversations and lessons of #",
    noun: PERSON,
    read: rowsOf(sql`
      SELECT 'history:' || id AS record, name FROM people
      WHERE EXISTS (SELECT FROM sessions WHERE root = 'person:' || people.id)`),
  },
  {
    says: "Gives an owner's full powers to #",
    noun: PERSON,
    grave: true,
    read: rowsOf(sql`${PEOPLE} WHERE role = 'member'`),
  },
  {
    says: "Takes an owner's powers from #",
    noun: PERSON,
    grave: true,
    read: rowsOf(sql`${PEOPLE} WHERE role = 'owner'`),
  },
  {
    says: "Signs # out of the console",
    noun: PERSON,
    grave: true,
    read: rowsOf(sql`${PEOPLE} WHERE id IN (SELECT "personId" FROM sign_ins WHERE kind = 'cookie')`),
  },
  {
    says: "Leaves # without a department",
    noun: PERSON,
    read: rowsOf(sql`${PEOPLE} WHERE "departmentId" IS NOT NULL`),
  },
  {
    says: "Removes #",
    noun: ["row", "rows"],
    read: rowsOf(sql`
      SELECT 'agent:' || id AS record, caller AS part, ${nameIn("caller")} || ' on ' || label AS name
      FROM agents, jsonb_object_keys(callers) caller`),
  },
  {
    says: "Hands the owners the approvals of #",
    noun: POLICY,
    read: rowsOf(sql`${POLICIES} WHERE rule ? 'approver'`),
  },
  { says: "Pauses #", noun: ["job", "jobs"], read: rowsOf(sql`${JOBS} WHERE "pausedWhy" IS NULL`) },
  {
    says: "Ends #",
    noun: ["grant", "grants"],
    read: async ({ db, now }) =>
      (await db.grant.findMany({ where: inForce(now), include: { person: true } })).map((row) => ({
        record: `grant:${row.id}`,
        name: `${row.person.name} may ${describeChange(toGrant(row).change)}`,
      })),
  },
  {
    says: "Ends #",
    noun: ["pre-approval", "pre-approvals"],
    read: ({ db, now }) => db.$queryRaw`
      SELECT 'pre-approval:' || id AS record, array_to_string(tools[:3], ' and ') || ' for ' || ${nameIn("subject")} AS name,
        coalesce((SELECT root FROM jobs WHERE subject ~ '^job:' AND jobs.id = split_part(subject, ':', 2)), subject) AS root
      FROM preapprovals WHERE "expiresAt" > ${now}`,
  },
  {
    says: "Ends #",
    noun: ["login", "logins"],
    read: rowsOf(sql`
      SELECT 'login:' || logins.id AS record, name || '''s to ' || "connectionId" AS name, holder AS root
      FROM logins JOIN people ON people.id = "personId"`),
  },
  {
    says: "Cancels #",
    noun: ["open card", "open cards"],
    // One that the write decides is not cancelled. A review's card follows its note, which has its own line.
    read: ({ db, now }) => db.$queryRaw`
      SELECT 'card:' || id AS record, root, coalesce(${nameIn("root")} || '''s ', 'a card on ') || coalesce(
        (SELECT 'call of ' || string_agg(DISTINCT tool, ' and ') FROM approvals WHERE "batchId" = key), kind) AS name
      FROM decisions WHERE kind <> 'review' AND (status = 'pending' OR status <> 'cancelled' AND "decidedAt" = ${now})`,
  },
  {
    says: "Stops #",
    noun: ["run", "runs"],
    read: rowsOf(sql`
      SELECT 'run:' || runs.id AS record, root, ${nameIn("root")} || '''s with ' || coalesce(label, "agentId") AS name
      FROM runs LEFT JOIN agents ON agents.id = "agentId" WHERE status IN ('queued', 'running', 'waiting')`),
  },
  {
    says: "Returns # to each sender's own agent",
    noun: ["chat", "chats"],
    read: rowsOf(sql`
      SELECT 'chat:' || channel AS record, chat AS part, coalesce(
        (SELECT name || '''s' FROM identities JOIN people ON people.id = "personId"
          WHERE identities.channel = bindings.channel AND "userId" = chat), chat) || ' on ' || channel AS name
      FROM bindings`),
  },
  {
    says: "Stops the ops room's triage, which needs #",
    noun: ["agent", "agents"],
    read: rowsOf(sql`
      SELECT 'ops' AS record, label || ' with a row for ops' AS name FROM agents WHERE callers ? 'ops'
        AND id = coalesce((SELECT value #>> '{ops,agent}' FROM settings WHERE key = 'settings'), ${GRIFFIN})`),
  },
  { says: "Stops sharing #", noun: NOTE, grave: true, read: rowsOf(sql`${NOTES} WHERE status = 'approved'`) },
  {
    says: "Hides # from the owners, who cannot share it again",
    noun: NOTE,
    grave: true,
    read: ({ db }, { id }) =>
      db.$queryRaw`${NOTES} WHERE status <> 'denied' OR root IS NULL OR root = ${id ? personLink(id) : ""}`,
  },
];

const keyOf = ({ record, part }: Item): string => JSON.stringify([record, part]);

/** Call it before a write of the record `written`, such as `agent:desk`. What it returns says what has gone since. */
export async function watchEffects(tx: Tx, viewer: Viewer, written?: string): Promise<() => Promise<string[]>> {
  const before = new Map<Watch, Item[]>();
  for (const watch of WATCHES) before.set(watch, await watch.read(tx, viewer));
  const own = confinedTo(viewer);
  const nameOf = ({ name, root }: Item): string => (own === undefined || own === root ? name : "someone else's");

  return async () => {
    const deleted = new Set<string>();
    const lines: string[] = [];
    for (const [watch, items] of before) {
      if (items.length === 0) continue;
      const left = new Set((await watch.read(tx, viewer)).map(keyOf));
      const gone = items.filter((item) => !left.has(keyOf(item)) && !deleted.has(item.record));
      if (watch.deletes) for (const { record } of gone) deleted.add(record);
      const names = gone.filter(({ record }) => watch.grave || record !== written).map(nameOf);
      if (names.length > 0) lines.push(describeEffect(watch, names));
    }
    return lines;
  };
}

export function describeEffect({ says, noun: [one, many] }: Pick<Watch, "says" | "noun">, names: string[]): string {
  const count = `${names.length} ${names.length === 1 ? one : many}`;
  return `${says.replace("#", count)}: ${someOf(names.toSorted(), MAX_NAMED)}.`;
}
