// Random agents, rows, chains, spawns and edits, through the whole product, against a second statement of the rule.
import fc from "fast-check";
import { expect, it } from "vitest";
import { deriveClaims, renewClaims, rootClaims } from "../../src/authority/token.ts";
import { toolsWithin } from "../../src/authority/tools.ts";
import { ANN, BOSS, startStage } from "../support/deputy.ts";

const TOOLS = ["x_a1", "x_a2", "x_b1", "x_b2"];
const HANDOFFS = ["ask_agent", "spawn"];
const AGENTS = ["p", "q", "r", "s"];
const CALLERS = ["team", "team:ann", "department:sales", ...AGENTS];

const patterns = fc.subarray([...TOOLS, "x_a*", "*2"]).map((some) => [...some, ...HANDOFFS]);
const row = fc.oneof(
  { weight: 1, arbitrary: fc.constant(undefined) },
  { weight: 12, arbitrary: fc.record({ tools: fc.oneof(fc.constant("*"), patterns) }) },
);
const rows = fc.record(
  Object.fromEntries(
    CALLERS.map((caller) => [caller, caller.includes(":") ? fc.option(row, { freq: 2, nil: undefined }) : row]),
  ),
);
const profile = fc.record({
  tools: patterns,
  allTools: fc.boolean(),
  callers: rows.map((all) => JSON.parse(JSON.stringify(all))),
});
const profiles = fc.record(Object.fromEntries(AGENTS.map((id) => [id, profile])));
/** `limit` makes a hop a spawn. `edit` replaces every agent while the model is thinking. */
const hop = fc.record({
  limit: fc.option(patterns, { freq: 2, nil: undefined }),
  edit: fc.option(profiles, { freq: 2, nil: undefined }),
});

const covers = (list, tool) =>
  list === "*" || list.some((pattern) => new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(tool));

function expected(agent, { owner, via, limits }) {
  const { callers } = agent;
  const lists = [
    agent.allTools ? "*" : agent.tools,
    owner ? "*" : (callers["team:ann"] ?? callers["department:sales"] ?? callers.team)?.tools,
    ...via.map((id) => callers[id]?.tools),
    ...limits,
  ];
  return lists.includes(undefined) ? undefined : TOOLS.filter((tool) => lists.every((list) => covers(list, tool)));
}

it("offers and runs exactly the agent's tools, cut by every row in the chain and every limit above", async () => {
  const stage = await startStage();
  const mcp = await stage.connect(
    "x",
    Object.fromEntries(TOOLS.map((name) => [name.slice(2), { readOnly: true, run: () => "ok" }])),
  );
  await stage.db.department.create({ data: { id: "sales", name: "Sales", goals: [] } });
  await stage.db.person.update({ where: { id: "ann" }, data: { departmentId: "sales" } });
  await stage.agent({ id: "p", callers: { team: { tools: [] } } });
  for (const who of [ANN, BOSS]) await stage.talkTo(who, "p");
  const seen = { deepest: 0, ran: 0, refused: 0 };

  const story = fc.asyncProperty(
    profiles,
    fc.array(hop, { minLength: 4, maxLength: 4 }),
    fc.boolean(),
    async (first, hops, owner) => {
      let current;
      const install = async (all) => {
        for (const id of AGENTS) await stage.agent({ id, ...all[id] });
        current = all;
      };
      await install(first);
      mcp.calls.length = 0;
      const offers = [];
      const shouldRun: string[] = [];
      const places = [{ agent: "p", owner, via: [], limits: [] }];

      // At each level the model names every tool, then hands on to the next level.
      stage.model.script = async ({ messages, tools }) => {
        const level = Number(/level (\d)/.exec(messages[0].text)[1]);
        const place = places[level];
        if (messages.length > 1) return "done";
        offers.push({
          offered: tools.filter((name) => name.startsWith("x_")),
          allowed: expected(current[place.agent], place),
        });
        seen.deepest = Math.max(seen.deepest, level);

        const { limit, edit } = hops[level];
        if (edit) await install(edit);
        for (const tool of expected(current[place.agent], place) ?? []) shouldRun.push(`${level} ${tool}`);
        const agent = AGENTS[AGENTS.indexOf(place.agent) + 1];
        const request = `level ${level + 1}`;
        places.push(
          limit
            ? { ...place, limits: [...place.limits, limit] }
            : { ...place, agent, via: [...place.via, place.agent] },
        );
        const onward = limit
          ? { name: "spawn", args: { request, tools: limit } }
          : { name: "ask_agent", args: { agent, request } };
        return { calls: [...TOOLS.map((name) => ({ name, args: { level } })), ...(level < 3 ? [onward] : [])] };
      };
      for (const text of ["/new", "level 0"]) stage.telegram.says(owner ? BOSS : ANN, text);
      await stage.settled();

      for (const { offered, allowed } of offers) expect(offered).toEqual(allowed);
      expect(mcp.calls.map(({ name, args }) => `${String(args.level)} x_${name}`).sort()).toEqual(shouldRun.sort());
      seen.ran += shouldRun.length;
      seen.refused += offers.length * TOOLS.length - shouldRun.length;
    },
  );
  await fc.assert(story, { seed: 20270102, numRuns: 25, endOnFailure: true });
  expect(seen.deepest).toBe(3);
  expect(Math.min(seen.ran, seen.refused)).toBeGreaterThan(30);
}, 180_000);

it("never gives a descendant a tool on an agent that its ancestor would lack there, however claims are derived or renewed", () => {
  const step = fc.record({
    via: fc.option(fc.constantFrom(...AGENTS), { nil: undefined }),
    toolLimit: fc.option(patterns, { nil: undefined }),
    waitMs: fc.nat(4e8),
  });
  const ann = { kind: "person", id: "ann", name: "Ann", role: "member", departmentId: "sales" };
  const toolsUnder = (claims, agent) => {
    const chain = [ann, ...claims.chain.slice(1).map((id) => ({ kind: "agent", id }))];
    const authority = { agent: { id: "t", ...agent }, chain, toolLimits: claims.toolLimits, direct: false, grants: [] };
    return toolsWithin(
      authority,
      TOOLS.map((name) => ({ name })),
    );
  };
  fc.assert(
    fc.property(profile, fc.array(step, { maxLength: 5 }), (agent, steps) => {
      let parent = rootClaims("root", ["person:ann"], new Date(0));
      for (const { waitMs, ...child } of steps) {
        const derived = deriveClaims(parent, { runId: "child", ...child });
        const claims = renewClaims(derived, new Date(derived.expiresAtMs + waitMs)) ?? derived;
        expect(toolsUnder(parent, agent)).toEqual(expect.arrayContaining(toolsUnder(claims, agent)));
        expect(claims.depth).toBe(parent.depth + 1);
        expect(claims.expiresAtMs).toBeLessThanOrEqual(parent.renewableUntilMs);
        parent = claims;
      }
    }),
    { seed: 20270102, numRuns: 500 },
  );
});
