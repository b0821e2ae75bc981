import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { assemblePrompt } from "../../src/prompt/assemble.ts";
import { sectionsToSkip, tagsOf } from "../../src/prompt/intent.ts";
import type { PromptFacts } from "../../src/prompt/sections.ts";
import { fillContext, logged, marksIn, say, shareNote } from "../support/conversation.ts";
import { ANN, obedient, order, startStage } from "../support/deputy.ts";
import type { Script, SeenRequest } from "../support/model.ts";

const ann = { kind: "person", id: "ann", name: "Ann", role: "member", departmentId: null } as const;
const facts: PromptFacts = {
  agent: { id: "desk", label: "Desk", instructions: "Be kind." },
  chain: [ann],
  toolNames: ["delegate"],
  policyIds: ["freeze"],
  company: { name: "Acme", vision: "Far", mission: "Ship", values: ["Care"], goals: ["Grow"] },
  department: { name: "Sales", goals: ["Sell"] },
  jobDescription: "Sells.",
  skills: [],
  peers: [{ id: "legal", label: "Legal", domain: "contracts" }],
  lessons: ["Likes tea."],
  notes: [{ title: "Refunds", body: "A week." }],
};
const whole = (changes: Partial<PromptFacts> = {}) => assemblePrompt({ ...facts, ...changes }, Infinity);
const many = <T>(make: (n: number) => T) => Array.from({ length: 100 }, (_, n) => make(n));

describe("the prompt", () => {
  it("has named, counted sections, stable first, with notes outside the system text", () => {
    const { sections, tokens, system, knowledge } = whole();
    expect(Object.keys(sections).join(" ")).toBe(
      "identity rules company department job caller closing peers memory knowledge",
    );
    expect(Object.values(sections).reduce((a, b) => a + b)).toBe(tokens);
    expect(system).toMatch(/Be honest.*Be kind.*freeze.*Acme.*Sales.*Sells.*Ann.*Precedence.*legal.*Likes tea.$/s);
    expect(knowledge).toContain("A week.");
  });

  it("names the caller, and tells an owner alone where Deputy is set up in place of their tools", () => {
    const owner = { ...ann, role: "owner" } as const;
    expect(whole({ chain: [owner], canManage: true }).system).toMatch(
      /Ann \(owner ann\)\. Your tools set .*\/console/s,
    );
    expect(whole({ chain: [owner] }).system).toMatch(/in private with their own agent(?!.*Their tools)/s);
    expect(whole({ chain: [owner, { kind: "scheduler" }] }).system).toContain("Their tools here: delegate");
  });

  it("drops optional sections whole and in order, and no more than it must", () => {
    let prompt = whole();
    expect(assemblePrompt(facts, prompt.tokens).dropped).toEqual([]);
    for (const name of ["knowledge", "memory", "department", "job", "company"]) {
      const { [name]: _, ...rest } = prompt.sections;
      prompt = assemblePrompt(facts, prompt.tokens - 1);
      expect([prompt.dropped.at(-1), prompt.sections]).toEqual([name, rest]);
    }
  });

  it("keeps the others even over budget", () => {
    expect(Object.keys(assemblePrompt(facts, 0).sections)).toEqual(["identity", "rules", "caller", "closing", "peers"]);
  });

  it("names at most 20 policies and 20 peers, and clips context to a fixed size", () => {
    const long = (size: number) => {
      const text = "word ".repeat(size);
      const goals = many(() => text);
      return whole({
        policyIds: many((n) => `policy-${n}`),
        peers: many((n) => ({ id: `peer-${n}`, label: text, domain: text })),
        company: { name: "Acme", vision: text, mission: text, values: goals, goals },
        department: { name: "Sales", goals },
        jobDescription: text,
      }).system;
    };
    expect([long(200).match(/policy-/g)?.length, long(200).match(/peer-/g)?.length]).toEqual([20, 20]);
    expect(long(1000)).toBe(long(200));
  });

  it("counts non-Latin text for more than four characters a token", () => {
    const budget = whole({ lessons: ["word ".repeat(100)] }).tokens;
    for (const word of ["我喜欢喝茶", "سلام ", "สวัสด"])
      expect(assemblePrompt({ ...facts, lessons: [word.repeat(100)] }, budget).dropped, word).toContain("memory");
  });

  it("has the same system text whatever notes are found, at any budget", () => {
    fc.assert(
      fc.property(fc.nat(600), fc.string({ maxLength: 900, size: "max" }), (budget, body) => {
        const withNote = assemblePrompt({ ...facts, notes: [{ title: "Any", body }] }, budget);
        expect(withNote.system).toBe(assemblePrompt({ ...facts, notes: [] }, budget).system);
      }),
      { seed: 5 },
    );
  });

  it("gains no section from any intent, and loses none that must stay", () => {
    const probability = fc.double({ min: 0, max: 1, noNaN: true });
    const choice = fc.record({
      choice: fc.oneof(fc.constantFrom("chitchat", "lookup"), fc.string()),
      confidence: probability,
    });
    const intents = fc.record({ task: choice, sensitivity: choice, domain: choice, knowledgeNeed: probability });
    fc.assert(
      fc.property(intents, fc.nat(600), (intent, budget) => {
        const trimmed = assemblePrompt(facts, budget, sectionsToSkip(tagsOf(intent))).sections;
        expect(assemblePrompt(facts, budget).sections).toMatchObject(trimmed);
        expect(trimmed).toMatchObject(assemblePrompt(facts, 0).sections);
      }),
      { seed: 5, numRuns: 300 },
    );
  });
});

describe("a session's requests", () => {
  const thoughtful: Script = async (request) => {
    const plan = await obedient(request);
    return { ...(typeof plan === "string" ? { text: "Noted." } : plan), thinking: "Let me see." };
  };
  const thoughtsIn = ({ body }: SeenRequest) => JSON.stringify(body).split("Let me see.").length - 1;

  it("only ever grow at the end, through steps, turns, notes, a later time and a restart", async () => {
    const stage = await startStage({ script: thoughtful });
    await fillContext(stage);
    await shareNote(stage, { agent: "ann-agent", title: "Parking", body: "Level two." });
    await say(stage, ANN, `refunds?\n${order("knowledge_list", { query: "zebra" })}`);
    await stage.advance(60_000);
    await say(stage, ANN, "parking?");
    await stage.restart();
    await say(stage, ANN, "refunds and parking again?");

    const { requests } = stage.model;
    expect(requests.map(thoughtsIn)).toEqual([0, 1, 2, 3]);
    const opening = ({ body }: SeenRequest) => JSON.stringify([body.tools, body.system, body.messages]).slice(0, -2);
    requests.reduce((before, after) => {
      expect(opening(after).slice(0, opening(before).length)).toBe(opening(before));
      return after;
    });
    expect(requests[0]?.system).not.toContain("NOTE-MARK");
    expect(requests[3]?.text.match(/NOTE-MARK|Level two/g)).toEqual(["NOTE-MARK", "Level two"]);
  });

  it("lose earlier thinking when an edit changes the prefix, and keep it from then on", async () => {
    const stage = await startStage({ script: thoughtful });
    for (const text of ["one", "two", "/remember Likes tea", "three", "four"]) await say(stage, ANN, text);
    expect(stage.model.requests.map(thoughtsIn)).toEqual([0, 1, 0, 1]);
  });

  it("keep to PROMPT_BUDGET_TOKENS, and log sizes but no text", async () => {
    const stage = await startStage({ env: { PROMPT_BUDGET_TOKENS: "1" } });
    await fillContext(stage);
    expect((await say(stage, ANN, "refunds?")).map(marksIn)).toEqual([[]]);
    const size = expect.any(Number);
    expect(logged(stage, "prompt_assembled")).toMatchObject([
      {
        sections: { identity: size, caller: size, closing: size },
        dropped: ["knowledge", "memory", "department", "job", "company"],
        toolTokens: size,
        historyTokens: size,
      },
    ]);
    expect(JSON.stringify(stage.logs)).not.toMatch(/MARK|refunds/i);
  });

  it("cut a tool result at 50 KB, and say so", async () => {
    const stage = await startStage();
    await stage.connect("big", { page: { readOnly: true, run: () => "é".repeat(40_000) } });
    await stage.agent({ id: "desk", tools: ["big_*"], callers: { team: { tools: "*" } } });
    await stage.talkTo(ANN, "desk");
    const [, next] = await say(stage, ANN, order("big_page"));
    expect(next?.last.text).toMatch(/^é{24900,}\n\[Cut here/);
    expect(Buffer.byteLength(next?.last.text ?? "")).toBeLessThanOrEqual(50_000);
  });
});
