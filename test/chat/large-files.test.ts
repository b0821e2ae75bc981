import { expect, it, onTestFinished } from "vitest";
import { readDocument } from "../../src/documents/read.ts";
import { inTurn } from "../../src/queue/turns.ts";
import { ANN, BOB, BOSS, latch, order, startStage } from "../support/deputy.ts";
import { until } from "../support/until.ts";

const ROWS = 30_000;
const lines = Array.from({ length: ROWS }, (_, n) => `${n},Café ${String(n).padEnd(80, "x")}`);
const large = { name: "sales.csv", data: Buffer.from(["id,shop", ...lines].join("\n")) };

it("opens large files one at a time, lets a small one pass, and keeps every byte", async () => {
  const stage = await startStage();
  const { telegram } = stage;
  const channel = stage.services.messengers.get("telegram");
  const download = channel.download.bind(channel);
  const [begun, arrived] = [[] as string[], latch()];
  channel.download = async (attachment, ...rest) => {
    begun.push(attachment.name);
    if (attachment.name === large.name) await arrived.opened;
    return download(attachment, ...rest);
  };
  for (const person of [ANN, BOB]) telegram.sends(person, { document: large });
  await until(async () => (await stage.db.run.count({ where: { status: "running" } })) === 2);
  telegram.sends(BOSS, { document: { name: "note.txt", data: "Small" } });
  await telegram.sees(BOSS, "Small");
  expect(begun.toSorted()).toEqual(["note.txt", large.name]);

  arrived.open();
  for (const person of [ANN, BOB]) await telegram.sees(person, "30,000 rows");
  telegram.says(ANN, order("show_media", { path: large.name }));
  const { file } = await telegram.sees(ANN, (message) => message.file);
  expect(large.data.equals(file.data)).toBe(true);
  expect(await stage.db.$queryRaw`SELECT oid::int FROM pg_largeobject_metadata`).toEqual([]);
});

it("fetches two large recordings at a time, and lets a short one and a large file pass", async () => {
  const stage = await startStage();
  const { telegram } = stage;
  const channel = stage.services.messengers.get("telegram");
  const download = channel.download.bind(channel);
  const [begun, arrived] = [[] as string[], latch()];
  onTestFinished(arrived.open);
  channel.download = async (attachment, ...rest) => {
    const isLong = attachment.kind === "voice" && attachment.sizeBytes === large.data.length;
    begun.push(isLong ? "long" : attachment.kind);
    if (isLong) await arrived.opened;
    return download(attachment, ...rest);
  };
  for (const person of [ANN, BOB, BOSS]) telegram.sends(person, { voice: large });
  await until(async () => begun.length >= 2 && (await stage.db.run.count({ where: { status: "running" } })) === 3);
  await stage.api("POST", "/api/people", { id: "cat", name: "Cat", role: "member", telegramId: 77 });
  telegram.sends(77, { voice: { name: "a.ogg", data: "Short" } });
  telegram.sends(77, { document: large });
  await telegram.sees(77, "30,000 rows");
  expect(begun).toEqual(["long", "long", "voice", "document"]);

  arrived.open();
  await stage.settled();
  expect(begun.slice(4)).toEqual(["long"]);
});

it("does not keep one person's work behind all of another's", async () => {
  const done: string[] = [];
  const work = (root: string) =>
    inTurn({ run: { root }, signal: new AbortController().signal }, large.data.length, async () => done.push(root));
  await Promise.all([...Array(10).fill("ann"), "bob"].map(work));
  expect(done.indexOf("bob")).toBe(2);
});

it("outlines a column that is first filled far down", async () => {
  const data = Buffer.from(["id,shop,", ...lines.slice(0, 500), "", "500,Late,yes", ...lines.slice(0, 9)].join("\n"));
  const { text } = await readDocument({ name: "a.csv", data }, new AbortController().signal, { outlineTables: true });
  expect(text).toContain('A table of 510 rows and 3 columns:\n["id","shop","C"]');
});
