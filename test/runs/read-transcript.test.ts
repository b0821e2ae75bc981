import { expect, it } from "vitest";
import { lookUp } from "../../src/db/lookup.ts";
import { newId } from "../../src/input/ids.ts";
import { transcriptOf } from "../../src/runs/transcript/read.ts";
import { userDraft } from "../../src/runs/transcript/transcript.ts";
import { testStore } from "../support/database.ts";

it("gives a long session as the database has it now, whatever this process read before", async () => {
  const { db } = await testStore();
  const sessionId = newId();
  await db.session.create({ data: { id: sessionId, root: "ops", audience: "nobody", agentId: "griffin" } });
  const seqs = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);
  const write = (from: number, to: number, runId = "first") =>
    db.entry.createMany({ data: seqs(from, to).map((seq) => ({ sessionId, seq, runId, body: userDraft("hi").body })) });
  const read = async () => (await lookUp(db, transcriptOf(sessionId)))[0].entries;

  await write(0, 30);
  const held = await read();
  held.push({ ...userDraft("never committed"), seq: 30, runId: "lost" });
  await write(30, 32);
  const grown = await read();
  expect(grown.map(({ seq, runId }) => `${seq} ${runId}`)).toEqual(seqs(0, 32).map((seq) => `${seq} first`));
  expect(grown[0]).toBe(held[0]);

  await db.session.update({ where: { id: sessionId }, data: { historyFrom: 5, summary: "Earlier." } });
  expect((await read()).map(({ seq }) => seq)).toEqual(seqs(5, 32));

  // As after a failover to a replica that had lost the last commits.
  await db.entry.deleteMany({ where: { seq: { gte: 30 } } });
  await write(30, 32, "second");
  expect((await read()).slice(-3).map(({ runId }) => runId)).toEqual(["first", "second", "second"]);

  await db.entry.deleteMany();
  expect(await read()).toEqual([]);
});
