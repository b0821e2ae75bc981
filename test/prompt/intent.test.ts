import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fillContext, logged, marksIn, say } from "../support/conversation.ts";
import { ANN, BOB, obedient, order, startStage } from "../support/deputy.ts";
import { startTypeSafe, type Verdicts } from "../support/typesafe.ts";
import { until } from "../support/until.ts";

const ALL = ["COMPANY", "DEPARTMENT", "JOB", "MEMORY", "NOTE"];
const CHITCHAT: Verdicts = { task: ["chitchat", 0.6] };

async function classified(verdicts: Verdicts, env = {}) {
  const jev = await startTypeSafe(verdicts);
  const stage = await startStage({ env: { ...jev.env, INTENT_MIN_PROMPT_TOKENS: "0", ...env } });
  await fillContext(stage);
  await stage.api("PATCH", "/api/settings", { intent: { enabled: true } });
  async function opening(given = verdicts) {
    jev.verdicts = given;
    await say(stage, ANN, "/new");
    const [request] = await say(stage, ANN, "refunds?");
    if (!request) throw new Error("The model was not asked.");
    return request;
  }
  return { stage, jev, opening };
}

describe("intent", () => {
  it("is off without a key", async () => {
    const { jev, opening } = await classified(CHITCHAT, { TYPESAFE_API_KEY: undefined });
    expect([marksIn(await opening()), jev.requests]).toEqual([ALL, []]);
  });

  it("waits for a prompt of 1,500 tokens, and is off unless an owner enables it", async () => {
    const { stage, jev, opening } = await classified(CHITCHAT, { INTENT_MIN_PROMPT_TOKENS: undefined });
    expect([marksIn(await opening()), jev.requests]).toEqual([ALL, []]);
    await stage.api("PATCH", "/api/agents/ann-agent", { instructions: "Be kind. ".repeat(400) });
    expect(marksIn(await opening())).toEqual([]);
    await stage.api("PATCH", "/api/settings", { intent: null });
    expect([marksIn(await opening()), jev.requests.length]).toEqual([ALL, 1]);
  });

  it("sends the first 2,000 characters and four questions, or three without departments", async () => {
    const { stage, jev } = await classified({});
    await say(stage, ANN, `${"x".repeat(2000)}TAIL`);
    const labels = (...names: string[]) => ({
      criteria: Object.fromEntries(names.map((name) => [name, expect.any(String)])),
    });
    expect(jev.requests[0]).toMatchObject({
      state: "x".repeat(2000),
      questions: {
        task: labels("chitchat", "lookup", "analysis", "document", "action"),
        needs_company_knowledge: { type: "noul" },
        sensitivity: labels("public", "internal", "personal", "financial"),
        domain: labels("sales"),
      },
    });
    await stage.db.department.deleteMany();
    await say(stage, BOB, `${"x".repeat(1999)}😀`);
    expect(Object.keys(jev.requests[1]?.questions ?? {})).toEqual(["task", "needs_company_knowledge", "sensitivity"]);
  });

  it("trims every step of a chitchat's first turn, and not the next turn", async () => {
    const { stage, jev } = await classified(CHITCHAT);
    stage.model.script = async (request) => {
      const plan = await obedient(request);
      return { ...(typeof plan === "string" ? { text: plan } : plan), thinking: "Let me see." };
    };
    const first = await say(stage, ANN, `refunds?\n${order("files_list")}`);
    expect(first.map(marksIn)).toEqual([[], []]);
    expect(JSON.stringify(first[1]?.body)).toContain("Let me see.");
    const next = await say(stage, ANN, "refunds?");
    expect(next.map(marksIn)).toEqual([ALL]);
    expect(JSON.stringify(next[0]?.body)).not.toContain("Let me see.");
    expect(jev.requests).toHaveLength(1);
  });

  it("is not asked again by a turn that resumes after a restart", async () => {
    const { stage, jev } = await classified(CHITCHAT);
    stage.model.script = () => (stage.model.requests.length === 1 ? { hang: true } : "Hello again");
    stage.telegram.says(ANN, "refunds?");
    await until(() => stage.model.requests.length === 1);
    await stage.restart();
    await stage.telegram.sees(ANN, "Hello again");
    expect(stage.model.requests.map(marksIn)).toEqual([[], []]);
    expect(jev.requests).toHaveLength(1);
  });

  it("takes a choice under 0.6 as unknown, and drops knowledge for a need under 0.15", async () => {
    const { stage, opening } = await classified({});
    expect(marksIn(await opening({ task: ["chitchat", 0.59], needs_company_knowledge: 0.15 }))).toEqual(ALL);
    expect(logged(stage, "intent_classified")[0]?.tags).toContain("task:unknown");
    expect(marksIn(await opening({ needs_company_knowledge: 0.14 }))).toEqual(ALL.slice(0, -1));
  });

  it("means the full prompt after any failure, and never retries", async () => {
    const { stage, jev, opening } = await classified({});
    const failures: Verdicts[] = [500, 429, 200, "hang", { task: ["refunds", 1] }, { needs_company_knowledge: -1 }];
    for (const failure of failures) expect(marksIn(await opening(failure))).toEqual(ALL);
    expect(jev.requests).toHaveLength(failures.length);
    expect(logged(stage, "intent_failed")).toHaveLength(failures.length);
    expect(JSON.stringify(stage.logs)).not.toContain("refunds");
  });

  it("records tags, skipped sections and token counts, never text, and labels the run", async () => {
    const { stage, opening } = await classified({ domain: ["sales", 0.8], needs_company_knowledge: 0 });
    await opening();
    const tags = ["task:lookup", "sensitivity:internal", "domain:sales", "knowledge:unneeded"];
    const detail = { tags, skipped: ["knowledge"], tokensBefore: expect.any(Number), tokensAfter: expect.any(Number) };
    expect(logged(stage, "intent_classified")).toMatchObject([detail]);
    const events = await stage.db.auditEvent.findMany({ where: { type: "intent_classified" } });
    expect(events.map((event) => event.detail)).toEqual([{ agent: "ann-agent", ...detail }]);
    expect((await stage.api("GET", "/api/runs?tag=task:lookup")).body.runs).toMatchObject([{ tags }]);
    expect((await stage.api("GET", "/api/runs?tag=task:action")).body.runs).toEqual([]);
    await say(stage, ANN, "/work");
    await stage.telegram.sees(ANN, tags.join(", "));
    expect(JSON.stringify(stage.logs)).not.toContain("refunds");
  });

  it("adds no tool and no line to a request, whatever it answers", async () => {
    const { opening } = await classified({});
    const full = await opening(500);
    const probability = fc.constantFrom(0, 0.14, 0.6, 1);
    const label = fc.tuple(fc.constantFrom("chitchat", "action", "agent_save"), probability);
    await fc.assert(
      fc.asyncProperty(
        fc.record({ task: label, domain: label, needs_company_knowledge: probability }),
        async (given) => {
          const { body, system } = await opening(given);
          expect(body.tools).toEqual(full.body.tools);
          expect(full.system.split("\n")).toEqual(expect.arrayContaining(system.split("\n")));
        },
      ),
      { seed: 5, numRuns: 8 },
    );
  });
});
