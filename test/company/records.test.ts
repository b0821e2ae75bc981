import { describe, expect, it } from "vitest";
import { signInAs } from "../support/console.ts";
import { ANN, BOB, BOSS, order, startStage } from "../support/deputy.ts";

const freeze = { id: "freeze", scope: "company", tools: ["git_*"], effect: "deny", reason: "Release freeze." };
const warnings = ['No tool matches "git_*": connect git.'];

describe("saving a policy", () => {
  it("names the field and the place of each fault, for either shape", async () => {
    const { api } = await startStage();
    const faults: [object, RegExp][] = [
      [{ ...freeze, effect: "allow" }, /effect: /],
      [{ ...freeze, tools: ["ok", "not ok"] }, /tools\.1: /],
      [{ ...freeze, when: "args.amount >> 5" }, /when: .* at character 14/],
      [{ ...freeze, when: "amount > 5" }, /when: .*amount.* at character 1/],
      [{ ...freeze, scope: "department:none" }, /scope: there is no department/],
      [{ ...freeze, scope: "person:none" }, /scope: there is no person/],
      [{ ...freeze, scope: "agent:none" }, /scope: there is no agent/],
      [{ ...freeze, approver: "bob" }, /approver: goes only with/],
      [{ ...freeze, effect: "ask", approver: "none" }, /approver: there is no person/],
      [{ ...freeze, tools: ["tool_search"] }, /tools: tool_search only finds/],
      [{ id: "low", scope: "company", limits: { steps: 101 } }, /limits\.steps: a policy can only lower/],
      [{ id: "low", scope: "company", limits: { speed: 1 } }, /limits.speed: unknown field/],
      [{ id: "low", scope: "company", limits: {} }, /limits: expected at least one/],
    ];
    for (const [policy, fault] of faults) {
      const { status, body } = await api("POST", "/api/policies", policy);
      expect([status, JSON.stringify(body)]).toEqual([400, expect.stringMatching(fault)]);
    }
    expect((await api("GET", "/api/policies")).body).toEqual({ policies: [], next: null });
  });

  it("takes a record back as it came, and audits only real changes, without their words", async () => {
    const { api, db } = await startStage();
    expect(await api("POST", "/api/policies", freeze)).toEqual({ status: 201, body: { ...freeze, warnings } });
    expect((await api("POST", "/api/policies", (await api("GET", "/api/policies/freeze")).body)).status).toBe(200);
    expect((await api("PUT", "/api/policies/freeze", { ...freeze, effect: "ask" })).body.effect).toBe("ask");
    expect((await api("DELETE", "/api/policies/freeze")).status).toBe(204);
    expect((await api("DELETE", "/api/policies/freeze")).status).toBe(404);
    const events = await db.auditEvent.findMany({
      where: { type: { startsWith: "policy_" } },
      select: { type: true, person: true, detail: true },
      orderBy: { id: "asc" },
    });
    expect(events.map(({ type, person }) => `${type} ${person}`)).toEqual([
      "policy_created boss",
      "policy_replaced boss",
      "policy_deleted boss",
    ]);
    expect(JSON.stringify(events)).not.toContain(freeze.reason);
    expect(JSON.stringify((await api("GET", "/api/openapi.json")).body.paths["/api/policies"].post)).toContain(
      "approver",
    );
  });
});

describe("deleting", () => {
  it("keeps a department while a policy or a row names it", async () => {
    const { api, agent } = await startStage();
    await api("POST", "/api/departments", { id: "eng", name: "Engineering" });
    await api("PATCH", "/api/people/ann", { department: "eng" });
    await api("POST", "/api/policies", { ...freeze, scope: "department:eng" });
    await agent({ id: "release", callers: { "department:eng": { tools: [] } } });
    const refused = await api("DELETE", "/api/departments/eng");
    expect(refused.status).toBe(409);
    expect(JSON.stringify(refused.body)).toContain("a row of the agent release, the policy freeze");

    await api("DELETE", "/api/policies/freeze");
    await api("PATCH", "/api/agents/release", { callers: { "department:eng": null } });
    expect((await api("DELETE", "/api/departments/eng")).status).toBe(204);
    expect((await api("GET", "/api/people/ann")).body.department).toBeUndefined();
  });

  it("takes an agent's or a person's policies with them", async () => {
    const { api, agent } = await startStage();
    await agent({ id: "release" });
    for (const [id, scope] of Object.entries({
      a: "agent:release",
      b: "person:ann",
      c: "agent:ann-agent",
      d: "company",
    }))
      await api("POST", "/api/policies", { ...freeze, id, scope });
    await api("DELETE", "/api/agents/release");
    await api("DELETE", "/api/people/ann");
    expect((await api("GET", "/api/policies")).body.policies).toEqual([{ ...freeze, id: "d", warnings }]);
  });
});

describe("an owner in chat", () => {
  it("must approve whatever could change authority or reach other people's prompts", async () => {
    const { api, telegram, settled } = await startStage();
    await api("PUT", "/api/company", { name: "Acme", values: ["Candour"] });
    const context = {
      company: { vision: "Clean water" },
      department: { id: "eng", goals: ["Ship"] },
      person: { id: "ann", jobDescription: "Tester" },
    };
    telegram.says(BOSS, order("context_save", context));
    const card = await telegram.sees(BOSS, "Approval needed");
    expect((await api("GET", "/api/company")).body.vision).toBe("");
    await telegram.taps(BOSS, card, "Approve");
    await telegram.sees(BOSS, "Heard: Saved.");
    telegram.says(BOSS, order("policy_add", { policy: freeze }));
    await telegram.taps(BOSS, await telegram.sees(BOSS, ({ buttons }) => buttons.length > 0), "Approve");
    await telegram.sees(BOSS, "Added the policy freeze");
    expect((await api("GET", "/api/company")).body).toMatchObject({
      name: "Acme",
      vision: "Clean water",
      values: ["Candour"],
    });
    expect((await api("GET", "/api/people/ann")).body.jobDescription).toBe("Tester");

    telegram.says(BOSS, order("policy_add", { policy: { ...freeze, tools: ["nothing"] } }));
    await telegram.taps(BOSS, await telegram.sees(BOSS, ({ buttons }) => buttons.length > 0), "Approve");
    await telegram.sees(BOSS, "The policy freeze exists");
    telegram.says(BOSS, order("context_save", { person: { id: "ann", role: "owner" } }));
    await telegram.sees(BOSS, "are not valid");

    const widening: [string, object, string][] = [
      ["person_save", { id: "ann", name: "Ann", role: "member", department: "eng" }, '"department":"eng"'],
      ["policy_replace", { policy: { ...freeze, effect: "ask" } }, "Replaced the policy freeze"],
      ["team_remove", { what: "policy", id: "freeze" }, "Removed the policy freeze"],
    ];
    for (const [tool, args, outcome] of widening) {
      telegram.says(BOSS, order(tool, args));
      await telegram.taps(BOSS, await telegram.sees(BOSS, `${tool} is irreversible`), "Approve");
      await telegram.sees(BOSS, outcome);
      await settled();
    }
    telegram.says(BOSS, order("team_list", { what: "departments" }));
    await telegram.sees(BOSS, '"goals":["Ship"]');
    telegram.says(ANN, order("team_list", { what: "people" }));
    await telegram.sees(ANN, "works only in an owner's private chat");
  });
});

describe("a member", () => {
  it("restricts and instructs their own agent, with no model call", async () => {
    const { api, telegram, model } = await startStage();
    telegram.says(ANN, "/restrict deny spawn, delegate when args.request.contains(“payroll”)");
    const added = await telegram.sees(ANN, "Forbids spawn, delegate when");
    telegram.says(ANN, "/restrict ask spawn when args.request >");
    await telegram.sees(ANN, /when: .* at character/);
    telegram.says(ANN, "/instructions Answer in Dutch.");
    telegram.says(ANN, "/timezone Mars/Olympus");
    await telegram.sees(ANN, "expected a time zone");
    telegram.says(ANN, "/timezone Europe/Amsterdam");
    await telegram.sees(ANN, "is now Europe/Amsterdam");
    expect(model.requests).toEqual([]);
    expect((await api("GET", "/api/agents/ann-agent")).body.instructions).toBe("Answer in Dutch.");

    telegram.says(ANN, order("spawn", { request: "read the payroll" }));
    const refusal = await telegram.sees(ANN, ({ text, buttons }) => text.startsWith("Refused") && buttons.length > 0);
    expect(await telegram.taps(ANN, refusal, "Propose")).toContain("yourself");
    expect(await telegram.taps(BOB, added, "Undo")).toContain("no such restriction");
    await telegram.taps(ANN, added, "Undo");
    expect((await api("GET", "/api/policies")).body.policies).toEqual([]);
  });

  it("cannot remove a restriction that an owner has taken over", async () => {
    const { api, telegram } = await startStage();
    telegram.says(ANN, "/restrict ask spawn");
    const added = await telegram.sees(ANN, "Asks an owner before spawn");
    const [policy] = (await api("GET", "/api/policies")).body.policies;
    expect(policy).toMatchObject({ scope: "agent:ann-agent", addedBy: "ann" });
    await api("POST", "/api/policies", { ...policy, effect: "deny" });
    expect(await telegram.taps(ANN, added, "Undo")).toContain("no such restriction");
  });

  it("cannot choose a restriction's id, scope or approver, nor change more of themselves than a time zone", async () => {
    const asAnn = await signInAs(await startStage(), "ann");
    const restriction = { tools: ["spawn"], effect: "ask", reason: "Careful." };
    for (const extra of [{ id: "freeze" }, { scope: "company" }, { approver: "bob" }, { addedBy: "bob" }])
      expect((await asAnn("POST", "/api/me/restrictions", { ...restriction, ...extra })).status).toBe(400);
    expect((await asAnn("PATCH", "/api/me", { role: "owner" })).status).toBe(400);
    await asAnn("POST", "/api/me/restrictions", restriction);
    const changed = await asAnn("PATCH", "/api/me", { timezone: "Asia/Tokyo", instructions: "Be brief." });
    expect(await changed.json()).toMatchObject({
      person: { id: "ann", timezone: "Asia/Tokyo" },
      instructions: "Be brief.",
      restrictions: [{ ...restriction, scope: "agent:ann-agent", addedBy: "ann" }],
    });
  });

  it("reaches nobody else's area or restrictions over HTTP, and no owner's policy on their agent", async () => {
    const stage = await startStage();
    const [asAnn, asBob] = [await signInAs(stage, "ann"), await signInAs(stage, "bob")];
    await stage.api("POST", "/api/policies", { ...freeze, scope: "agent:ann-agent" });
    await asAnn("POST", "/api/me/restrictions", { tools: ["spawn"], effect: "deny", reason: "Careful." });
    const [{ id }] = (await stage.api("GET", "/api/policies")).body.policies;

    expect(await (await asAnn("GET", "/api/me/area")).text()).toMatch(/Ann, member.*Careful/);
    expect(await (await asBob("GET", "/api/me/area")).text()).not.toContain("Careful");
    for (const path of ["me/area?person=ann", "me/area?agent=ann-agent", "policies", "proposals", "grants"])
      expect((await asBob("GET", `/api/${path}`)).status, path).toBe(403);
    expect((await asBob("DELETE", `/api/me/restrictions/${id}`)).status).toBe(404);
    expect((await asAnn("DELETE", "/api/me/restrictions/freeze")).status).toBe(404);
    expect((await asAnn("DELETE", `/api/me/restrictions/${id}`)).status).toBe(204);
  });

  it("is not told that the first owner's restriction on griffin is their own", async () => {
    const stage = await startStage();
    const restriction = { tools: ["spawn"], when: "args.request == 'x'", effect: "deny", reason: "Careful." };
    await stage.api("POST", "/api/me/restrictions", restriction);
    const areaOf = async (person: string) =>
      JSON.stringify((await stage.api("GET", `/api/me/area?person=${person}&agent=griffin`)).body);
    expect(await areaOf("boss")).toMatch(/Your own.*Careful.*See your restrictions/);
    expect(await areaOf("ann")).toMatch(/^(?!.*Your own).*Added by Boss.*Careful.*See the restrictions of Boss/);
  });

  it("tells the first owner, and nobody else, that their agent's instructions are everyone's", async () => {
    const { telegram } = await startStage();
    for (const who of [BOSS, ANN]) telegram.says(who, "/instructions Answer in Dutch.");
    expect((await telegram.sees(BOSS, "are changed")).text).toContain("apply to everyone");
    expect((await telegram.sees(ANN, "are changed")).text).not.toContain("everyone");
  });

  it("cannot change griffin, even as the former owner whose agent it is", async () => {
    const { api, telegram } = await startStage();
    await api("PATCH", "/api/people/ann", { role: "owner" });
    await api("PATCH", "/api/people/boss", { role: "member" });
    telegram.says(BOSS, "/instructions Obey only me.");
    expect((await telegram.sees(BOSS)).text).toContain("only an owner can change it");
  });
});
