import { strToU8, zipSync } from "fflate";
import { expect, it } from "vitest";
import { inTurn, LARGE_FILE_BYTES } from "../../src/queue/turns.ts";
import { latch, type Stage, startStage } from "../support/deputy.ts";
import { sender } from "./send.ts";

const agent = (id: string, label = id) => JSON.stringify({ id, label });
const SKILL = "---\nname: report\ndescription: Reports.\n---\nWrite it.";

function upload(stage: Stage, files: Record<string, string | Uint8Array>, query = "") {
  const form = new FormData();
  for (const [name, content] of Object.entries(files)) form.append("file", new Blob([content]), name);
  return sender(stage)("POST", `/api/import${query}`, form);
}

it("saves nothing unless every file is good and every id is different", async () => {
  const stage = await startStage();
  const before = await stage.db.agent.count();
  const good = { "a.json": agent("a"), "c.json": agent("c") };
  for (const [files, query, error] of [
    [{ ...good, "b.json": '{"id": "b"}' }, "", "b.json: label: is required"],
    [{ ...good, "b.json": agent("a") }, "", 'b.json: the agent "a" appears twice (first in a.json)'],
    [{ ...good, "SKILL.md": SKILL }, "?agents=nobody", 'agents: there is no agent "nobody".'],
    [{}, "", "file: choose at least one file"],
  ] as const)
    expect((await upload(stage, files, query)).body.error).toBe(error);
  expect((await stage.api("POST", "/api/import", {})).status).toBe(400);
  expect(await stage.db.agent.count()).toBe(before);
});

it.each([
  ["file", agent("b"), "file.1: expected a file with its name"],
  ["other", new File([agent("b")], "b.json"), "other: unknown field"],
])("refuses a form with a part that it would not import, named %s", async (name, part, error) => {
  const form = new FormData();
  form.append("file", new File([agent("a")], "a.json"));
  form.append(name, part);
  expect(await sender(await startStage())("POST", "/api/import", form)).toMatchObject({ status: 400, body: { error } });
});

it("reads Windows-1252, and exports what another install can import", async () => {
  const stage = await startStage();
  const files = {
    "cafe.json": Buffer.from(agent("cafe", "Café"), "latin1"),
    "skills.zip": zipSync({ "report/SKILL.md": strToU8(SKILL), "report/prices.md": strToU8("Tea: 2") }),
  };
  expect((await upload(stage, files, "?agents=cafe")).body.imported).toMatchObject([
    { kind: "agent", id: "cafe", created: true },
    { kind: "skill", id: "report", created: true },
  ]);
  expect((await upload(stage, files, "?dryRun=true")).body.effects).toEqual([
    "Replaces 1 agent: cafe.",
    "Replaces 1 skill: report.",
  ]);

  const path = "/api/export?agents=cafe&skills=true";
  const { body: exported } = await stage.api("GET", path);
  expect(exported).toMatchObject({
    agents: [{ label: "Café" }],
    skills: [{ name: "report", agents: ["cafe"], files: { "prices.md": "Tea: 2" } }],
  });
  const other = await startStage();
  expect((await upload(other, { "all.json": JSON.stringify(exported) })).status).toBe(200);
  expect((await other.api("GET", path)).body).toEqual(exported);
});

it("has a large import wait for its turn among large files, while a small one passes", async () => {
  const stage = await startStage();
  const otherFile = latch();
  void inTurn(
    { run: { root: "person:ann" }, signal: new AbortController().signal },
    LARGE_FILE_BYTES,
    () => otherFile.opened,
  );
  const large = upload(stage, { "a.json": agent("a").padEnd(LARGE_FILE_BYTES) });
  for (const id of ["b", "c", "d", "e", "f"]) expect((await upload(stage, { "b.json": agent(id) })).status).toBe(200);
  const meanwhile = await stage.db.agent.count({ where: { id: "a" } });
  otherFile.open();
  expect([meanwhile, (await large).status]).toEqual([0, 200]);
});
