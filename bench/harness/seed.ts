// Large numbers of rows are copies of ones that Deputy wrote itself, so they keep up with the schema.
import type { Install } from "./install.ts";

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
