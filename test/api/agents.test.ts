import { describe, expect, it } from "vitest";
import { startStage } from "../support/deputy.ts";

const PROFILE = {
  id: "release-manager",
  label: "Release manager",
  domain: "prepares and checks releases",
  instructions: "Prepare releases and report what blocks them.",
  tools: ["ask_owner", "ask_requester"],
  callers: { owner: { tools: "*" }, griffin: { tools: ["ask_owner"] } },
};

describe("/api/agents", () => {
  it.each([
    ["personal=false", ["release-manager", "griffin"]],
    ["personal=true", ["bob-agent", "ann-agent"]],
    ["search=CHECKS", ["release-manager"]],
    ["search=ann's&personal=true", ["ann-agent"]],
    ["search=bob-&personal=false", []],
    ["search=%25", []],
  ])("lists those with %s", async (query, ids) => {
    const { api } = await startStage();
    await api("POST", "/api/agents", PROFILE);
    expect((await api("GET", `/api/agents?${query}`)).body.agents).toMatchObject(ids.map((id) => ({ id })));
  });

  it("creates, replaces, merges and deletes an agent", async () => {
    const { api } = await startStage();
    const created = await api("POST", "/api/agents", PROFILE);
    expect(created).toEqual({ status: 201, body: { ...PROFILE, allTools: false, warnings: [] } });
    expect(await api("POST", "/api/agents", created.body)).toEqual({ ...created, status: 200 });

    const path = "/api/agents/release-manager";
    const patched = await api("PATCH", path, { callers: { griffin: null, team: { tools: [] } } });
    expect(patched.body).toEqual({ ...created.body, callers: { owner: { tools: "*" }, team: { tools: [] } } });
    expect(await api("PUT", path, { label: "Bare" })).toMatchObject({ status: 200, body: { tools: [], domain: "" } });
    expect((await api("PUT", path, { ...PROFILE, id: "other" })).status).toBe(400);
    expect((await api("DELETE", path)).status).toBe(204);
    expect(await api("GET", path)).toEqual({ status: 404, body: { error: 'There is no agent "release-manager".' } });
  });

  it("keeps unknown tools and providers, and warns of them", async () => {
    const { api } = await startStage();
    const { body } = await api("POST", "/api/agents", { ...PROFILE, tools: ["gitlab_*"], provider: "cursor" });
    expect(body).toMatchObject({ tools: ["gitlab_*"], provider: "cursor" });
    expect(body.warnings).toEqual([expect.stringContaining("gitlab_*"), expect.stringContaining("cursor")]);
  });

  it("pages newest first, missing nothing among records of one instant or when the last is deleted", async () => {
    const { api, db } = await startStage({ people: false });
    const createdAt = new Date(Date.now() + 1000);
    const blank = { label: "x", domain: "", instructions: "", callers: {}, createdAt };
    await db.agent.createMany({ data: ["a", "b", "c"].map((id) => ({ id, ...blank })) });
    const first = await api("GET", "/api/agents?limit=2");
    await api("DELETE", "/api/agents/b");
    const second = await api("GET", `/api/agents?limit=2&cursor=${first.body.next}`);
    expect(first.body.agents).toMatchObject([{ id: "c" }, { id: "b" }]);
    expect(second.body).toMatchObject({ agents: [{ id: "a" }, { id: "griffin" }], next: null });
  });
});

describe("/api/people", () => {
  it("gives the first owner griffin, everyone else a new agent, and always keeps an owner", async () => {
    const { api } = await startStage({ people: false });
    const owner = { id: "olga", name: "Olga", role: "owner", telegramId: 7 };
    expect(await api("POST", "/api/people", owner)).toEqual({ status: 201, body: { ...owner, agent: "griffin" } });
    expect((await api("POST", "/api/people", { id: "max", name: "Max", role: "member" })).body.agent).toBe("max-agent");
    expect((await api("DELETE", "/api/people/olga")).status).toBe(409);
    expect((await api("DELETE", "/api/people/max")).status).toBe(204);
    expect((await api("GET", "/api/people")).body).toMatchObject({ people: [{ id: "olga" }], next: null });
  });

  it("keeps the API token with the first owner when someone who was added before them becomes an owner", async () => {
    const { api } = await startStage({ people: false });
    await api("POST", "/api/people", { id: "max", name: "Max", role: "member" });
    await api("POST", "/api/people", { id: "olga", name: "Olga", role: "owner" });
    await api("PATCH", "/api/people/max", { role: "owner" });
    expect((await api("GET", "/api/me")).body.person.id).toBe("olga");
    await api("DELETE", "/api/people/olga");
    expect((await api("GET", "/api/me")).body.person.id).toBe("max");
  });

  it("replaces a person without unlinking an identity that was left out", async () => {
    const { api } = await startStage();
    await api("PATCH", "/api/people/ann", { timezone: "Europe/Berlin" });
    const ann = { id: "ann", name: "Anna", role: "member" };
    const replaced = await api("POST", "/api/people", ann);
    expect(replaced).toEqual({ status: 200, body: { ...ann, telegramId: 2, agent: "ann-agent" } });
  });
});
