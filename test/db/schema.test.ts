import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { withConnection } from "../../src/db/connection.ts";
import { Prisma } from "../../src/db/generated/client.ts";
import * as enums from "../../src/db/generated/enums.ts";
import { LEDGER } from "../../src/db/migrate.ts";
import { freshDatabase, sql, testStore } from "../support/database.ts";

const MODELS = Object.values(Prisma.ModelName);

const SCHEMA = readFileSync(new URL("../../prisma/schema.prisma", import.meta.url), "utf8");

/** The statements that make a model's indexes, under the names that Prisma would give them. */
function indexesOf(model: string): string[] {
  const table = /@@map\("(\w+)"\)/.exec(model)?.[1];
  const ofFields = [...model.matchAll(/^ *(\w+) .* @(id|unique)\b/gm)].map(([, name, kind]) => [kind, name]);
  const ofModel = [...model.matchAll(/^ *@@(id|unique|index)\(\[(.*?)](.*)\)$/gm)].map((match) => match.slice(1));
  return [...ofFields, ...ofModel].map(([kind, fields = "", options = ""]) => {
    const columns = fields.split(", ");
    const usualName = [table, ...(kind === "id" ? ["pkey"] : [...columns, kind === "unique" ? "key" : "idx"])];
    const name = /map: "(\w+)"/.exec(options)?.[1] ?? usualName.join("_");
    const method = /type: (\w+)/.exec(options)?.[1] ?? "btree";
    const where = /where: raw\((".*")\)/.exec(options)?.[1];
    return `CREATE ${kind === "index" ? "" : "UNIQUE"} INDEX "${name}" ON declared.${table}
      USING ${method} ("${columns.join('", "')}") ${where ? `WHERE ${JSON.parse(where)}` : ""}`;
  });
}

it("has every column of every model, and no table that is not a model", async () => {
  const { db, url } = await testStore();
  for (const model of MODELS) {
    const delegate = Reflect.get(
      db,
      model.replace(/^./, (first) => first.toLowerCase()),
    );
    expect(await delegate.findMany(), model).toBeInstanceOf(Array);
  }
  const tables = await sql(url, "SELECT FROM pg_tables WHERE schemaname = 'public' AND tablename <> $1", [LEDGER]);
  expect(tables).toHaveLength(MODELS.length);
});

it("has every value of every enum", async () => {
  const { url } = await testStore();
  const rows = await sql(
    url,
    `SELECT typname, array_agg(enumlabel::text ORDER BY enumsortorder) AS labels
     FROM pg_enum JOIN pg_type t ON t.oid = enumtypid WHERE typnamespace = 'public'::regnamespace GROUP BY 1`,
  );
  expect(Object.fromEntries(rows.map(({ typname, labels }) => [typname, labels]))).toEqual(
    Object.fromEntries(Object.entries(enums).map(([name, values]) => [name, Object.values(values)])),
  );
});

// Unique indexes hold promises, such as one turn at a time, that no other part of the code checks.
it("has exactly the indexes that the models declare, unique and partial ones too", async () => {
  const url = await freshDatabase();
  // They are made on bare copies of the tables, so that Postgres spells both sides.
  const tables = [...SCHEMA.matchAll(/@@map\("(\w+)"\)/g)].map(([, name]) => name);
  const copies = tables.map((table) => `CREATE TABLE declared.${table} (LIKE public.${table})`);
  const indexes = SCHEMA.match(/^model .*?^}/gms)?.flatMap(indexesOf) ?? [];
  await withConnection(url, (client) => client.query(["CREATE SCHEMA declared", ...copies, ...indexes].join(";")));

  async function indexesIn(schema: string): Promise<string[]> {
    // Prisma has no words for an index on an expression, or for storage settings.
    const text = `SELECT indexdef FROM pg_indexes
      WHERE schemaname = $1 AND tablename <> $2 AND indexname <> 'audit_about' ORDER BY indexname`;
    return (await sql(url, text, [schema, LEDGER])).map(({ indexdef }) =>
      String(indexdef)
        .replace(`ON ${schema}.`, "ON ")
        .replace(/ WITH \(.*?\)/, ""),
    );
  }
  expect(await indexesIn("public")).toEqual(await indexesIn("declared"));
});

it("lower-cases and searches text in any script", async () => {
  const { url } = await testStore();
  await sql(url, "CREATE EXTENSION IF NOT EXISTS pg_trgm");
  expect(
    await sql(
      url,
      `SELECT lower('ÉCOLE ПРИВЕТ ΑΘΗΝΑ') AS lower,
              to_tsvector('simple', '«ПРИВЕТ»—мир، سلام') @@ plainto_tsquery('simple', 'привет سلام мир') AS found,
              similarity('ПРИВЕТ', 'привет') AS similarity`,
    ),
  ).toEqual([{ lower: "école привет αθηνα", found: true, similarity: 1 }]);
});
