// Large numbers of rows are copies of ones that Deputy wrote itself, so they keep up with the schema.
import { until } from "../../test/support/until.ts";
import type { Install } from "./install.ts";
import { range } from "./measure.ts";

/** Copies the first row that matches once for each `n` from `from` to `to`, with some columns set to SQL expressions. */
export async function copyRow(
  install: Install,
  table: string,
  where: string,
  [from, to]: [number, number],
  changes: Record<string, string>,
): Promise<void> {
  const columns = await install.sql(`
    SELECT column_name AS name FROM information_schema.columns
    WHERE table_schema = 'public' AND table_name = '${table}' AND coalesce(column_default, '') NOT LIKE 'nextval%'`);
  const names = columns.map(({ name }) => String(name));
  const [copied] = await install.sql(`
    WITH copies AS (
      INSERT INTO ${table} (${names.map((name) => `"${name}"`).join()})
      SELECT ${names.map((name) => changes[name] ?? `original."${name}"`).join()}
      FROM (SELECT * FROM ${table} WHERE ${where} LIMIT 1) original, generate_series(${from}, ${to}) n RETURNING 1)
    SELECT count(*)::int FROM copies`);
  if (copied?.count !== to - from + 1) throw new Error(`No row of ${table} has ${where}.`);
}

/** Members `m<from>` to `m<to>`, each with their agent and a Telegram account. */
export async function addMembers(install: Install, to: number, from = 1): Promise<void> {
  if (from === 1) await install.api("POST", "/api/people", { id: "m1", name: "Member", role: "member", telegramId: 1 });
  const span: [number, number] = [Math.max(from, 2), to];
  const personId = "'m' || n";
  await copyRow(install, "people", "id = 'm1'", span, { id: personId });
  await copyRow(install, "identities", `"personId" = 'm1'`, span, { personId, userId: "n" });
  await copyRow(install, "agents", `"personId" = 'm1'`, span, {
    id: `${personId} || '-agent'`,
    personId,
    callers: `replace(callers::text, 'team:m1', 'team:m' || n)::jsonb`,
  });
}

const VOCABULARY = 20_000;

/** The word of this rank, in SQL. A word's frequency falls with its rank, as in real text. */
export const word = (rank: string) => `translate(left(md5((${rank})::int::text), 7), '0123456789', 'ghiklmnopr')`;

/** Deputy indexes 1,000 messages of 30 words for the first of these callers. Each of the others gets a copy. */
export async function addHistory(install: Install, [first, ...others]: string[]): Promise<void> {
  const { sql } = install;
  const keyOf = (root: string) => `left(md5(${root}), 10)`;
  const distinct = [...new Set([first, ...others])];
  const root = `('{${distinct.join()}}'::text[])[n]`;
  await copyRow(install, "sessions", "true", [1, distinct.length], {
    id: `'past-' || ${root}`,
    root,
    audience: root,
    current: "false",
  });
  await sql(`
    DELETE FROM history; SELECT setseed(0.5);
    INSERT INTO history ("sessionId", "runId", speaker, text, "createdAt")
    SELECT 'past-${first}', '', 'caller', string_agg(${word(`power(${VOCABULARY}, random())`)}, ' '), now()
    FROM generate_series(1, 1000) n, generate_series(1, 30) GROUP BY n`);
  await until(async () => (await sql("SELECT FROM history WHERE search IS NULL")).length === 0, 60_000);
  const [{ indexdef }] = await sql("SELECT indexdef FROM pg_indexes WHERE indexname = 'history_search_idx'");
  await sql(`
    DROP INDEX history_search_idx;
    INSERT INTO history ("sessionId", "runId", speaker, text, search, "createdAt")
    SELECT 'past-' || root, '', speaker, text, replace(words, ${keyOf(`'${first}'`)}, ${keyOf("root")})::tsvector, now()
    FROM (SELECT *, search::text AS words FROM history OFFSET 0) original, unnest('{${others.join()}}'::text[]) root;
    SET maintenance_work_mem = '512MB'; ${String(indexdef)}`);
  await sql("VACUUM ANALYZE");
  await sql("CHECKPOINT");
}

/** Grows the install from one number of people to another. Everything else is in proportion. */
export async function grow(install: Install, from: number, to: number): Promise<void> {
  const span = (each: number): [number, number] => [Math.ceil(from * each) + 1, to * each];
  const key = (name: string, number = "n") => `'${name}-' || lpad((${number})::text, 7, '0')`;
  const ago = (each: number) => `now() - interval '20 days' + n * interval '${200 / each} seconds' / 2`;
  const ofRun = { root: "'person:m' || (n + 9) / 10", createdAt: ago(10) };
  const sessionId = key("session", "(n + 9) / 10");

  await addMembers(install, to, Math.max(from, 20) + 1);
  // One shared agent in fifty is open to the team, so the list of peers has to be looked for.
  await copyRow(install, "agents", "id = 'griffin'", span(0.1), {
    id: "'shared-' || n",
    personId: "NULL",
    callers: `CASE WHEN n % 50 = 0 THEN callers ELSE callers - 'team' END`,
  });
  await copyRow(install, "sessions", "true", span(1), {
    id: key("session"),
    root: "'person:m' || n",
    current: "false",
  });
  await copyRow(install, "runs", "status = 'done'", span(10), {
    ...ofRun,
    id: key("run"),
    treeId: key("run"),
    sessionId,
  });
  await copyRow(install, "entries", "true", span(10), { sessionId, seq: "n", runId: key("run") });
  await copyRow(install, "usage", "true", span(10), { ...ofRun, runId: key("run") });
  await copyRow(install, "outbox", "status = 'sent'", span(10), { chat: "(n + 9) / 10" });
  await copyRow(install, "receipts", "true", span(10), { key: key("receipt") });
  // They count as sealed, below the start of the real chain.
  await copyRow(install, "audit", "type = 'run_ended'", span(100), {
    person: "'m' || (n + 99) / 100",
    session: key("session", "(n + 99) / 100"),
    runId: key("run", "(n + 9) / 10"),
    createdAt: ago(100),
    position: "n - 10000000",
  });
}

const WORDS = "the release was held until Monday because two invoices from Zürich did not match our ledger".split(" ");

/** Words in an order that depends on `seed`. */
export function prose(chars: number, seed: number): string {
  let text = "";
  for (let n = seed; text.length < chars; n = (n * 31 + 7) % 9973) text += `${WORDS[n % WORDS.length]} `;
  return text.slice(0, chars).trim();
}

/** Its instructions and each of its files have 8,000 characters. */
export const skillOf = (number: number, files: number) => ({
  name: `skill-${number}`,
  description: prose(200, number),
  body: prose(8000, number),
  files: Object.fromEntries(range(files).map((n) => [`references/${n}.md`, `Reference ${n}\n${prose(8000, n)}`])),
});
