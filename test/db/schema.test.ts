import { expect, it } from "vitest";
import { Prisma } from "../../src/db/generated/client.ts";
import * as enums from "../../src/db/generated/enums.ts";
import { LEDGER } from "../../src/db/migrate.ts";
import { sql, testStore } from "../support/database.ts";

const MODELS = Object.values(Prisma.ModelName);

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
    "SELECT typname, array_agg(enumlabel::text ORDER BY enumsortorder) AS labels FROM pg_enum JOIN pg_type t ON t.oid = enumtypid GROUP BY 1",
  );
  expect(Object.fromEntries(rows.map(({ typname, labels }) => [typname, labels]))).toEqual(
    Object.fromEntries(Object.entries(enums).map(([name, values]) => [name, Object.values(values)])),
  );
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
