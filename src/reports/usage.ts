import * as z from "zod";
import { idIn, idsIn, type Link } from "../authority/chain.ts";
import { Prisma } from "../db/generated/client.ts";
import { groupBy } from "../db/group-by.ts";
import type { Db } from "../db/store.ts";
import { clip } from "../text/text.ts";
import { DAY_MS } from "../time/time.ts";

export const Spend = z.object({
  modelCalls: z.number(),
  serviceCalls: z.number().describe("Of services that bill by the call, such as a search engine."),
  inputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  outputTokens: z.number(),
  tokens: z.number().describe("All four kinds together. Limits count a tenth of those that were read from a cache."),
  usd: z.number().nullable().describe("What the calls with a price cost. Null if there were calls, and none had one."),
  unpricedCalls: z.number(),
});
export type Spend = z.output<typeof Spend>;

const Named = Spend.extend({
  name: z.string().describe("As people know it, or for a caller or an agent that has been removed, its id."),
});
export type NamedSpend = z.output<typeof Named>;

export const UsageReport = z.object({
  total: Spend,
  days: z.array(Spend.extend({ day: z.iso.date() })).describe("Every day of the period in UTC, newest first."),
  people: z
    .array(Named.extend({ root: z.string(), person: z.string().nullable() }))
    .describe("By root caller, the largest first. `person` is null for a peer and for the ops room."),
  agents: z.array(Named.extend({ agent: z.string() })),
  models: z
    .array(Named.extend({ model: z.string() }))
    .describe("Paid services, such as a search engine, are here too."),
  jobs: z.array(Named.extend({ job: z.string() })),
});
export type UsageReport = z.output<typeof UsageReport>;

const MAX_NAME_CHARS = 60;

const SUMS = Prisma.sql`count(*) FILTER (WHERE NOT service)::float8 AS "modelCalls",
  count(*) FILTER (WHERE service)::float8 AS "serviceCalls",
  sum(usd) AS usd, (count(*) - count(usd))::float8 AS "unpricedCalls",
  coalesce(sum("inputTokens"), 0)::float8 AS "inputTokens", coalesce(sum("cacheReadTokens"), 0)::float8 AS "cacheReadTokens",
  coalesce(sum("cacheWriteTokens"), 0)::float8 AS "cacheWriteTokens", coalesce(sum("outputTokens"), 0)::float8 AS "outputTokens"`;

type Sums = Omit<Spend, "tokens">;

/** What one caller spent on one agent, model and job. */
type Share = Sums & { root: Link; agentId: string; model: string; jobId: string | null };

export function addUp(parts: Sums[]): Spend {
  const sum = (name: keyof Sums): number => parts.reduce((total, part) => total + (part[name] ?? 0), 0);
  const kinds = {
    inputTokens: sum("inputTokens"),
    cacheReadTokens: sum("cacheReadTokens"),
    cacheWriteTokens: sum("cacheWriteTokens"),
    outputTokens: sum("outputTokens"),
  };
  const unpricedCalls = sum("unpricedCalls");
  return {
    modelCalls: sum("modelCalls"),
    serviceCalls: sum("serviceCalls"),
    ...kinds,
    tokens: Object.values(kinds).reduce((a, b) => a + b),
    // Rounding drops the noise of adding fractions.
    usd: unpricedCalls > 0 && parts.every(({ usd }) => usd === null) ? null : Number(sum("usd").toFixed(9)),
    unpricedCalls,
  };
}

/** The last `days` days, today included, of one root caller or of everyone. Days are in UTC, as the daily limit's are. */
export async function readUsage(
  db: Db,
  now: Date,
  { days, root }: { days: number; root?: Link },
): Promise<UsageReport> {
  const today = Math.floor(now.getTime() / DAY_MS);
  const dayAgo = (ago: number): Date => new Date((today - ago) * DAY_MS);
  const inPeriod = Prisma.sql`usage WHERE "createdAt" >= ${dayAgo(days - 1)} AND "createdAt" < ${dayAgo(-1)}
    ${root ? Prisma.sql`AND root = ${root}` : Prisma.empty}`;
  // Two groupings side by side, since one by both would have a row for every person's every day.
  const [byDay, shares] = await Promise.all([
    db.$queryRaw<(Sums & { start: Date })[]>`
      SELECT start, spent.* FROM generate_series(${dayAgo(days - 1)}::timestamptz, ${dayAgo(0)}::timestamptz, '24 hours') start,
        LATERAL (SELECT ${SUMS} FROM ${inPeriod} AND "createdAt" >= start AND "createdAt" < start + '24 hours') spent
      ORDER BY start DESC`,
    db.$queryRaw<Share[]>`SELECT root, "agentId", model, "jobId", ${SUMS} FROM ${inPeriod} GROUP BY 1, 2, 3, 4`,
  ]);
  return {
    total: addUp(byDay),
    days: byDay.map((spent) => ({ day: spent.start.toISOString().slice(0, 10), ...addUp([spent]) })),
    ...(await breakDown(db, shares)),
  };
}

async function breakDown(db: Db, shares: Share[]): Promise<Omit<UsageReport, "total" | "days">> {
  function by(column: "root" | "agentId" | "model" | "jobId"): [string, Spend][] {
    return [...groupBy(shares, (share) => share[column])]
      .flatMap(([id, alike]): [string, Spend][] => (id === null ? [] : [[id, addUp(alike)]]))
      .sort(([, a], [, b]) => (b.usd ?? 0) - (a.usd ?? 0) || b.tokens - a.tokens);
  }
  const [roots, agents, jobs] = [by("root"), by("agentId"), by("jobId")];
  const ids = (groups: [string, Spend][]): string[] => groups.map(([id]) => id);
  const rows = await db.$queryRaw<{ link: string; name: string }[]>`
    SELECT 'person:' || id AS link, name FROM people WHERE id = ANY(${idsIn(ids(roots), "person")}::text[])
    UNION ALL SELECT 'agent:' || id, label FROM agents WHERE id = ANY(${ids(agents)}::text[])
    UNION ALL SELECT 'job:' || id, left(prompt, 200) FROM jobs WHERE id = ANY(${ids(jobs)}::text[])`;
  const names = new Map(rows.map(({ link, name }) => [link, clip(name.replace(/\s+/g, " "), MAX_NAME_CHARS)]));
  names.set("ops", "The ops room");
  return {
    people: roots.map(([root, spend]) => ({
      root,
      person: idIn(root, "person") ?? null,
      name: names.get(root) ?? idIn(root, "person") ?? root,
      ...spend,
    })),
    agents: agents.map(([agent, spend]) => ({ agent, name: names.get(`agent:${agent}`) ?? agent, ...spend })),
    models: by("model").map(([model, spend]) => ({ model, name: model, ...spend })),
    jobs: jobs.map(([job, spend]) => ({ job, name: names.get(`job:${job}`) ?? "A deleted job", ...spend })),
  };
}

export function spendOfRuns(db: Db, runIds: string[]): Promise<(Sums & { runId: string })[]> {
  return db.$queryRaw`SELECT "runId", ${SUMS} FROM usage WHERE "runId" = ANY(${runIds}::text[]) GROUP BY "runId"`;
}
