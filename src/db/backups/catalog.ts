import pg from "pg";
import { LEDGER, type Migration } from "../migrate.ts";
import type { Manifest, Table } from "./archive.ts";

/** Makes COPY's text mean the same on every server, and lifts time limits that a large table would exceed. */
export const COPY_SETTINGS = `SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3;
  SET client_encoding = UTF8; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0`;

const NAMED =
  /(?:CREATE (?:OR REPLACE )?(?:TABLE|TYPE|FUNCTION|SEQUENCE|VIEW)(?: IF NOT EXISTS)?|RENAME TO) (?:"?public"?\.)?"?(\w+)/gi;

const HERE = "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())";

/** What these migrations made. Other things may share the schema, and are neither copied nor dropped. */
export function namesIn(migrations: Migration[]): string[] {
  return migrations.flatMap(({ sql }) => [...sql.matchAll(NAMED)].flatMap((match) => match.slice(1)));
}

/** Generated columns are left out, since the server computes them again. */
export async function listTables(client: pg.Client, names: string[]): Promise<(Table & { sizeBytes: number })[]> {
  const { rows } = await client.query<Table & { sizeBytes: number }>(
    `SELECT relname AS name, pg_table_size(oid)::float8 AS "sizeBytes",
       ARRAY(SELECT attname::text FROM pg_attribute
             WHERE attrelid = class.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum) AS columns
     FROM pg_class class WHERE relnamespace = ${HERE} AND relkind = 'r' AND relname = ANY($1) ORDER BY relname`,
    [names],
  );
  return rows;
}

/** Those that have been used, whether named by a migration or belonging to a column of one of its tables. */
export async function listSequences(client: pg.Client, names: string[]): Promise<Manifest["sequences"]> {
  const { rows } = await client.query<{ name: string; value: string | null }>(
    `SELECT sequence.relname AS name, pg_sequence_last_value(sequence.oid)::text AS value
     FROM pg_class sequence
     LEFT JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = sequence.oid AND deptype IN ('a', 'i')
     LEFT JOIN pg_class owner ON owner.oid = refobjid
     WHERE sequence.relnamespace = ${HERE} AND sequence.relkind = 'S'
       AND coalesce(owner.relname, sequence.relname) = ANY($1)`,
    [names],
  );
  return rows.flatMap(({ name, value }) => (value === null ? [] : [{ name, value }]));
}

export function copyTarget({ name, columns }: Table): string {
  return `${pg.escapeIdentifier(name)} (${columns.map(pg.escapeIdentifier).join(", ")})`;
}

export async function dropAll(client: pg.Client, names: string[]): Promise<void> {
  const { rows } = await client.query<{ statement: string }>(
    `SELECT format('DROP %s IF EXISTS %s CASCADE', kind, name) AS statement FROM (
       SELECT CASE relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' ELSE 'SEQUENCE' END, oid::regclass::text
       FROM pg_class WHERE relnamespace = ${HERE} AND relkind IN ('r', 'v', 'S') AND relname = ANY($1)
       UNION ALL SELECT 'FUNCTION', oid::regprocedure::text FROM pg_proc WHERE pronamespace = ${HERE} AND proname = ANY($1)
       UNION ALL SELECT 'TYPE', oid::regtype::text FROM pg_type WHERE typnamespace = ${HERE} AND typname = ANY($1)
     ) things (kind, name)`,
    [[...names, LEDGER]],
  );
  await client.query(rows.map(({ statement }) => statement).join(";"));
}

/**
 * Runs `load` without foreign keys or triggers, so that tables may come in any order and arrive unchanged.
 * Putting the keys back checks every row. Owning the tables is all the privilege this needs.
 */
export async function unconstrained(client: pg.Client, tables: Table[], load: () => Promise<void>): Promise<void> {
  const { rows } = await client.query<{ off: string; on: string }>(
    `SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS off,
            format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS on
     FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY($1::regclass[])
     UNION ALL
     SELECT format('ALTER TABLE %s DISABLE TRIGGER %I', tgrelid::regclass, tgname),
            format('ALTER TABLE %s ENABLE TRIGGER %I', tgrelid::regclass, tgname)
     FROM pg_trigger WHERE NOT tgisinternal AND tgenabled = 'O' AND tgrelid = ANY($1::regclass[])`,
    [tables.map(({ name }) => pg.escapeIdentifier(name))],
  );
  await client.query(rows.map((row) => row.off).join(";"));
  await load();
  await client.query(rows.map((row) => row.on).join(";"));
}
