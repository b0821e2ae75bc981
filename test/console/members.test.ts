import { expect, it } from "vitest";
import { ROUTES } from "../../src/app/routes.ts";
import { signInAs } from "../support/console.ts";
import { BOB, BOSS, order, startStage } from "../support/deputy.ts";

const MARKER = "bobs-private-words";

/** A route that lets members in has to be added here, by someone who has made it keep them to their own. */
const OPEN_TO_MEMBERS = [
  /^GET \/(healthz|assets\/:name)?$/,
  /^\w+ \/api\/(chat|me|memory|jobs|runs|approvals|usage)\b/,
  /^(GET|DELETE) \/api\/preapprovals\b/,
  /^GET \/api\/ids\//,
  /^(GET \/(oauth\/callback|client-metadata\.json)|POST \/webhooks\/)/,
  /^\w+ \/api\/console\/(person|work|agents|names|batches|cards|choices)$/,
];

/** Bob has one of everything. Returns their ids by the first word of their routes. */
async function bobAtWork() {
  const stage = await startStage();
  await stage.connect("git", { merge: () => "merged" });
  await stage.agent({ id: "release", tools: ["git_*"], callers: { "team:bob": { tools: "*" } } });
  await stage.talkTo(BOB, "release");
  stage.telegram.says(BOB, order("git_merge", { title: MARKER }));
  await stage.telegram.sees(BOSS, "Approval needed");

  const bob = await signInAs(stage, "bob");
  await bob("POST", "/api/jobs", { id: "digest", agent: "bob-agent", prompt: MARKER, every: "1h" });
  await bob("POST", "/api/me/restrictions", { tools: ["web_fetch"], effect: "deny", reason: MARKER });
  await bob("POST", "/api/chat/console/messages", { key: "1", text: `/remember ${MARKER}` });
  await bob("POST", "/api/chat/console/messages", {
    key: "2",
    text: MARKER,
    file: { name: "a.txt", base64: btoa(MARKER) },
  });
  await stage.settled();
  const { db } = stage;
  const memory = await (await bob("GET", "/api/memory")).json();
  const ids = {
    runs: (await db.run.findFirstOrThrow({ where: { status: "waiting" } })).id,
    approvals: (await db.approval.findFirstOrThrow()).id,
    jobs: "digest",
    restrictions: (await db.policy.findFirstOrThrow()).id,
    versions: memory.versions[0].id,
    lessons: memory.lessons[0].id,
    files: String((await db.outbound.findFirstOrThrow({ where: { data: { not: null } } })).id),
  };
  return { stage, bob, ids };
}

it("keeps a member to what is theirs, on every route", async () => {
  const { stage, bob, ids } = await bobAtWork();
  const ann = await signInAs(stage, "ann");
  const bobsView = () =>
    Promise.all(
      ["jobs", "approvals", "runs", "memory", "me"].map(async (name) => (await bob("GET", `/api/${name}`)).text()),
    );
  const before = await bobsView();
  expect(before.filter((text) => text.includes(MARKER))).toHaveLength(4);

  const walked = ROUTES.filter(({ path }) => !/\/(sign-in|sign-out|events)$/.test(path));
  expect(walked.length).toBeGreaterThan(70);
  for (const { method, path, query } of walked) {
    const name = `${method} ${path}`;
    const owned = Object.entries(ids).find(([word]) => path.includes(`/${word}/:id`))?.[1];
    const url = path
      .replace(":channel", "console")
      .replace(":name", "main.js")
      .replace(/:\w+/, owned ?? "bob");
    const body = method === "GET" ? undefined : path.endsWith("/decide") ? { approved: true } : {};
    for (const search of query ? ["", "?person=bob"] : [""]) {
      const response = await ann(method === "ALL" ? "POST" : method, url + search, body);
      const text = await response.text();
      if (!OPEN_TO_MEMBERS.some((open) => open.test(name))) expect([401, 403], name).toContain(response.status);
      if (owned) expect([403, 404], name).toContain(response.status);
      if (response.ok)
        for (const secret of [MARKER, ids.runs, "person:bob", '"release"']) expect(text, name).not.toContain(secret);
    }
  }
  expect(await bobsView()).toEqual(before);
});

it("shows an owner that a member's runs happened and what they called, but not what was said", async () => {
  const { stage, bob, ids } = await bobAtWork();
  const boss = await signInAs(stage, "boss");
  const read = async (send: typeof boss, path: string) => (await send("GET", path)).text();

  expect(await read(bob, "/api/console/work")).toContain(MARKER);
  expect(await read(boss, "/api/console/work")).toContain(ids.runs);
  expect(await read(boss, `/api/runs/${ids.runs}`)).toContain("git_merge");
  for (const path of ["console/work", "runs", `runs/${ids.runs}`, "audit", "memory", "chat/console/messages"])
    expect(await read(boss, `/api/${path}`), path).not.toContain(MARKER);
});

it("lets only its decider see a card's buttons and press them, and tells a member only the names in their work", async () => {
  const { stage, bob } = await bobAtWork();
  const [ann, boss] = [await signInAs(stage, "ann"), await signInAs(stage, "boss")];
  const read = async (send: typeof boss, path: string) => (await send("GET", `/api/console/${path}`)).json();
  expect(await read(ann, "names")).toEqual({
    "person:boss": "Boss",
    "person:ann": "Ann",
    "agent:ann-agent": "Ann's agent",
  });
  expect([await read(ann, "batches"), await read(bob, "batches")]).toMatchObject([[], [{ offers: [] }]]);

  const [{ offers }] = await read(boss, "batches");
  const press = async (send: typeof boss) =>
    (await send("POST", "/api/console/choices", { action: offers[0].action })).status;
  expect([await press(ann), await press(bob), await press(boss), await press(boss)]).toEqual([403, 403, 200, 409]);
});

it("gives no name that could pass for someone else's, even someone whom a member has not met", async () => {
  const stage = await startStage();
  for (const [id, name] of Object.entries({ lee: "Ann Lee", ann: "Ann  Lee", bob: "Boss\u200B" }))
    await stage.api("POST", "/api/people", { id, name, role: "member" });
  const namesFor = async (id: string) => (await (await signInAs(stage, id))("GET", "/api/console/names")).json();
  expect.soft(await namesFor("ann")).toMatchObject({ "person:ann": "Ann Lee (ann)" });
  expect.soft((await namesFor("boss"))["person:bob"]).toMatch(/^Boss.*200B/i);
});
