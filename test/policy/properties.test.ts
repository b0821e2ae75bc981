import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import type { Caller } from "../../src/authority/chain.ts";
import type { Authority } from "../../src/authority/tools.ts";
import { explainCall, explainer } from "../../src/policy/explain.ts";
import { limitsUnder, type Policy } from "../../src/policy/policy.ts";
import { decide, type Verdict } from "../../src/policy/verdict.ts";

const RUNS = { seed: 5, numRuns: 1000 };
const maybe = <T>(...values: T[]) => fc.constantFrom(undefined, ...values);
const patterns = fc.subarray(["*", "git_*", "git_log", "pay"], { minLength: 1 });
const person = (id: string, role: "owner" | "member"): Caller => ({
  kind: "person",
  id,
  name: id,
  role,
  departmentId: null,
});

const authority: fc.Arbitrary<Authority> = fc.record({
  agent: fc.record({
    id: fc.constant("desk"),
    tools: patterns,
    allTools: fc.boolean(),
    callers: fc.record({ team: fc.record({ tools: patterns }), scheduler: fc.record({ tools: patterns }) }),
  }),
  chain: fc.constantFrom<Caller[]>(
    [person("boss", "owner")],
    [person("ann", "member")],
    [person("ann", "member"), { kind: "scheduler" }],
  ),
  toolLimits: fc.constant([]),
  direct: fc.boolean(),
  grants: fc.constant([]),
});

const policy: fc.Arbitrary<Policy> = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      id: fc.uuid(),
      scope: fc.constant("company"),
      tools: patterns,
      when: maybe("args.amount > 500", "args.amount * 2 < 100", "args.absent"),
      effect: fc.constantFrom("ask", "ask", "ask", "deny"),
      reason: fc.constant("Because."),
      approver: maybe("ann", "bob"),
    }),
  },
  fc.record({
    id: fc.uuid(),
    scope: fc.constant("company"),
    limits: fc.record({ steps: fc.integer({ min: 1, max: 40 }) }),
  }),
);

const call = fc.record({
  authority,
  policies: fc.array(policy, { maxLength: 3 }),
  tool: fc.record({
    name: fc.constantFrom("git_log", "git_merge", "pay"),
    effect: fc.constantFrom("read", "write", "irreversible"),
    personal: fc.boolean(),
    args: fc.constant(z.object({ amount: z.number() })),
  }),
  args: fc.record({ amount: fc.nat(1000) }),
});

const strictness = ({ kind }: Verdict) => ["allow", "hold", "refuse"].indexOf(kind);

describe("for any agent, caller and policies", () => {
  it("adding a policy anywhere never allows more, takes a decision from anyone, or raises a limit", () => {
    let heldTwice = 0;
    const property = fc.property(call, policy, fc.nat(3), fc.boolean(), (given, added, at, repeatsLost) => {
      const { authority, policies, tool, args } = given;
      const more = policies.toSpliced(at, 0, added);
      const [before, after] = [policies, more].map((each) => decide(authority, each, tool, args, { repeatsLost }));
      expect(strictness(after)).toBeGreaterThanOrEqual(strictness(before));
      expect(limitsUnder(more).steps).toBeLessThanOrEqual(limitsUnder(policies).steps);
      if (before.kind !== "hold" || after.kind !== "hold") return;
      heldTwice++;
      // An owner's policy may name who decides a lost call's repeat in the owners' place.
      const isDelegated = before.rule.kind === "repeat" && "approver" in added && added.approver;
      const kept = before.deciders.filter((decider) => !(isDelegated && decider === "owners"));
      expect(after.deciders).toEqual(expect.arrayContaining(kept));
    });
    fc.assert(property, RUNS);
    expect(heldTwice).toBeGreaterThan(100);
  });

  it("an explanation is the gate's verdict, and without arguments differs only where it says that it depends", () => {
    const property = fc.property(call, ({ authority, policies, tool, args }) => {
      const gate = decide(authority, policies, tool, args);
      expect(explainCall(authority, policies, tool, args)).toMatchObject({ verdict: gate.kind, rule: gate.rule });
      const { verdict, dependsOn } = explainer(authority, policies)(tool);
      if (dependsOn.length === 0) expect(verdict).toBe(gate.kind);
    });
    fc.assert(property, RUNS);
  });
});
