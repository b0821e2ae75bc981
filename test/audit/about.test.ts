import { expect, it } from "vitest";
import { recordEvent } from "../../src/audit/events.ts";
import { listEvents, SUBJECTS } from "../../src/audit/read.ts";
import { testStore } from "../support/database.ts";

it("finds an event by each kind of subject, and by nothing else in its detail", async () => {
  const store = await testStore();
  const keys = SUBJECTS.map(([key]) => key);
  const events = [...keys, "call", "agents"].map((key) => ({ type: key, detail: { [key]: "sought" } }));
  await store.transact((tx) => recordEvent(tx, ...events));
  const { items } = await listEvents(store.db, { about: "sought", limit: 100 });
  expect(items.map(({ type }) => type).toSorted()).toEqual(keys.toSorted());
});

it("has an index for that", async () => {
  const store = await testStore();
  const plan = await store.transact(async ({ db }) => {
    await db.$executeRaw`SET LOCAL enable_seqscan = off`;
    return db.$queryRaw`EXPLAIN SELECT FROM audit WHERE audit_names(detail) @> '["sought"]'`;
  });
  expect(JSON.stringify(plan)).toContain("audit_about");
});
