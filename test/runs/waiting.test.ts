// Random mixes of calls that wait for a tap, a login, an answer or a child, which people then settle in a random order.
import fc from "fast-check";
import { expect, it } from "vitest";
import { UNENDED } from "../../src/runs/states.ts";
import { linkIn, openTracker } from "../logins/tracker.ts";
import { ANN, BOB, BOSS, order } from "../support/deputy.ts";
import { setUpShop } from "../support/shop.ts";
import { until } from "../support/until.ts";

type Call = { name: string; args: object };

/** Few numbers, so that some calls are identical. */
const plain: fc.Arbitrary<Call> = fc.integer({ min: 1, max: 3 }).chain((n) =>
  fc.constantFrom<Call>(
    ...["shop_orders", "shop_refund", "shop_pay", "tracker_mine", "tracker_close"].map((name) => ({
      name,
      args: { n },
    })),
    { name: "message_send", args: { to: "bob", text: `Number ${n}` } },
    { name: n === 1 ? "ask_owner" : "ask_requester", args: { question: "Which?", options: ["This one"] } },
  ),
);
const some = (call: fc.Arbitrary<Call>) => fc.array(call, { minLength: 1, maxLength: 4, size: "max" });
const asOrders = (calls: Call[]) => calls.map(({ name, args }) => order(name, args)).join("\n");
const script = fc.tuple(some(plain), fc.boolean()).map(([calls, together]): Call => {
  const made = calls.map(({ name, args }) => `tools.${name}(${JSON.stringify(args)}).catch(String)`);
  const code = together ? `await Promise.all([${made.join()}])` : made.map((each) => `await ${each}`).join(";");
  return { name: "run_script", args: { code } };
});
const child = fc
  .tuple(fc.constantFrom("spawn", "delegate", "ask_agent"), some(fc.oneof(plain, plain, script)))
  .map(
    ([name, calls]): Call => ({ name, args: { request: asOrders(calls), ...(name !== "spawn" && { agent: "aide" }) } }),
  );
const request = some(fc.oneof(plain, plain, plain, script, child)).map(asOrders);

const move = fc.record({
  does: fc.oneof(
    { weight: 10, arbitrary: fc.nat(100) },
    { weight: 2, arbitrary: request },
    { weight: 1, arbitrary: fc.constantFrom("lose the login", "lose the login", "/stop", "/new") },
  ),
  /** The next move comes while Deputy is still at work on this one. */
  hurries: fc.boolean(),
});

const ANSWERS = /^(Approve|Confirm|Allow for|Deny( all)?$|One by one|This one|Cancel)/;

it("ends every call and run, and makes each call once, in whatever order people answer", async () => {
  const { stage, telegram, provider, tracker } = await openTracker();
  const { shop } = await setUpShop(stage);
  const { db } = stage;
  await stage.agent({ id: "aide", allTools: true, callers: { team: { tools: "*" }, desk: { tools: "*" } } });
  for (const [id, tools, when] of [
    ["third", ["shop_*", "tracker_*"], "args.n == 3"],
    ["some-scripts", ["run_script"], "size(args.code) % 5 == 0"],
    ["some-children", ["ask_agent"], "size(args.request) % 3 == 0"],
  ]) {
    const policy = { id, tools, when, scope: "company", effect: "ask", reason: "Check.", approver: "bob" };
    expect((await stage.api("POST", "/api/policies", policy)).status).toBe(201);
  }
  const usedLinks = new Set<string>();

  /** All that anyone could do just now. */
  const options = () =>
    [ANN, BOSS, BOB].flatMap((user) =>
      telegram.in(user).flatMap((card): (() => unknown)[] => {
        const taps = card.buttons.flatMap(({ label }) =>
          ANSWERS.test(label) ? () => telegram.taps(user, card, label) : [],
        );
        const link = linkIn(card);
        const signIn = () => usedLinks.add(link) && telegram.says(ANN, `/connect ${provider.authorize(link, "ann.t")}`);
        return user === ANN && link && !usedLinks.has(link) ? [signIn, ...taps] : taps;
      }),
    );

  const settled = () =>
    until(async () => {
      await stage.settled();
      const busy = await db.$executeRaw`
        SELECT FROM login_tasks UNION ALL SELECT FROM runs WHERE status IN ('queued', 'running')
        UNION ALL SELECT FROM outbox WHERE status = 'pending'`;
      return busy === 0;
    }, 60_000);

  async function expectAllEnded() {
    const unwell = [{ endedAt: null }, { status: "failed" as const }, { status: "done" as const, waits: { not: 0 } }];
    expect(await db.run.findMany({ where: { OR: unwell } })).toEqual([]);
    expect(await db.call.findMany({ where: { status: { in: [...UNENDED, "unknown"] } } })).toEqual([]);
    expect(await db.decision.findMany({ where: { status: "pending" } })).toEqual([]);
    expect(stage.logs.filter(({ level }) => level === "error")).toEqual([]);
    const arrived = [
      ...shop.calls.map(({ name }) => `shop_${name}`),
      ...tracker.calls.map((each) => each.replace("ann.t ", "tracker_")),
    ];
    for (const tool of ["shop_refund", "shop_pay", "tracker_close"]) {
      const made = await db.call.findMany({
        where: { tool, status: "done", joins: null },
        include: { approval: true },
      });
      expect(arrived.filter((name) => name === tool)).toHaveLength(made.length);
      if (tool !== "shop_refund") expect(made.filter(({ approval }) => approval?.status !== "approved")).toEqual([]);
    }
  }

  const story = fc.asyncProperty(request, fc.array(move, { maxLength: 10, size: "max" }), async (first, moves) => {
    telegram.says(ANN, first);
    await settled();
    for (const { does, hurries } of moves) {
      const open = options();
      if (typeof does === "number") await open[does % open.length]?.();
      else if (does === "lose the login") provider.expire("ann.t", { forGood: true });
      else telegram.says(ANN, does);
      if (!hurries) await settled();
    }
    for (await settled(); options().length > 0; await settled()) await options()[0]?.();
    await expectAllEnded();

    await db.preapproval.deleteMany();
    for (const command of ["/new", "/disconnect tracker"]) telegram.says(ANN, command);
    await settled();
  });
  await fc.assert(story, { seed: 20270104, numRuns: 10, endOnFailure: true });
  expect(await db.call.count({ where: { status: "done" } })).toBeGreaterThan(20);
}, 180_000);
