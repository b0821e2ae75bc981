import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { settingsIn } from "../../src/runs/calls/circumstances.ts";
import { DAY_MS, HOUR_MS } from "../../src/time/time.ts";
import { GROUP, say, sayInGroup } from "../support/conversation.ts";
import { ANN, BOB, BOSS, order } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";

const pay = (to: unknown, rest = {}) => order("shop_pay", { to, ...rest });

async function open() {
  const opened = await openShop();
  await opened.stage.talkTo(BOB, "desk");
  const give = async (body = {}) => {
    const given = await opened.api("POST", "/api/preapprovals", { for: "person:ann", tools: ["shop_pay"], ...body });
    expect(given.status).toBeLessThan(300);
    return given.body;
  };
  return { ...opened, give, paid: () => opened.shop.calls.map(({ args }) => args.to) };
}

describe("Allow for an hour", () => {
  it("releases that requester's other cards, and covers only them, there, for an hour", async () => {
    const { stage, telegram, cards, tap, paid } = await open();
    await say(stage, BOSS, "/agent desk", { chat: GROUP });
    await say(stage, BOB, pay("bob"));
    await sayInGroup(stage, ANN, `\n${pay("group")}`);
    await say(stage, ANN, pay(1));
    await say(stage, ANN, pay(2));
    await tap(BOSS, "Allow for an hour");
    await say(stage, ANN, pay(3));
    expect(new Set(paid())).toEqual(new Set([1, 2, 3]));
    expect(cards(BOSS)).toHaveLength(2);
    await telegram.sees(BOSS, "with a pre-approval");

    await stage.advance(HOUR_MS);
    await say(stage, ANN, pay(4));
    expect(paid()).toHaveLength(3);
  });

  it("is not offered for a self-management tool", async () => {
    const { stage, cards } = await open();
    await say(stage, BOSS, order("team_remove", { what: "person", id: "bob" }));
    expect([cards(BOSS).length, cards(BOSS, "Allow").length]).toEqual([1, 0]);
  });
});

describe("a pre-approval", () => {
  it("is read again for each call of a batch, so that narrowing it reaches the rest", async () => {
    const { stage, give } = await open();
    await give({ id: "pays" });
    const run = { root: "person:ann", chain: ["person:ann"], session: { audience: "person:ann" } };
    const settingOf = settingsIn({ engine: stage.services, run, claims: {} } as never, {} as never);
    expect(await settingOf("first").preapprovals()).toMatchObject([{ tools: ["shop_pay"] }]);
    await give({ id: "pays", when: "args.to == 1" });
    expect(await settingOf("second").preapprovals()).toMatchObject([{ when: "args.to == 1" }]);
  });

  it("is one card in an owner's chat, and is listed with its uses and revoked there", async () => {
    const { stage, api, tap, paid, shown } = await open();
    await api("POST", "/api/departments", { id: "seniors", name: "Seniors" });
    await api("PATCH", "/api/people/ann", { department: "seniors" });
    await say(
      stage,
      BOSS,
      order("preapproval_add", { preapproval: { for: "department:seniors", tools: ["shop:irreversible"] } }),
    );
    await tap(BOSS, "Approve");
    await say(stage, ANN, pay(1));
    await say(stage, BOB, pay(2));
    expect(paid()).toEqual([1]);
    const [{ id }] = (await api("GET", "/api/preapprovals")).body.preapprovals;
    expect((await api("GET", "/api/approvals?status=approved")).body.approvals).toContainEqual(
      expect.objectContaining({ tool: "shop_pay", preapprovals: [id], decider: "boss" }),
    );

    await say(stage, BOB, "/preapprovals");
    expect(shown(BOB)).toContain("Nothing is approved ahead.");
    await say(stage, BOSS, "/preapprovals");
    expect(shown(BOSS)).toContain("Uses: 1.");
    await tap(BOSS, "Revoke");
    await say(stage, ANN, pay(3));
    expect(paid()).toEqual([1]);
  });

  it("matches only where its condition is true, and never lifts a denial or another's approval", async () => {
    const { stage, api, give, paid, cards } = await open();
    await give({ when: "args.amount < 100", tools: ["shop_*"] });
    const policy = { scope: "company", reason: "No." };
    await api("POST", "/api/policies", {
      ...policy,
      id: "no",
      tools: ["shop_pay"],
      effect: "deny",
      when: "args.to == 'denied'",
    });
    await api("POST", "/api/policies", {
      ...policy,
      id: "ask",
      tools: ["shop_refund"],
      effect: "ask",
      approver: "bob",
    });
    await say(
      stage,
      ANN,
      [pay("small", { amount: 5 }), pay("large", { amount: 500 }), pay("no amount"), pay("denied", { amount: 5 })].join(
        "\n",
      ),
    );
    await say(stage, ANN, order("shop_refund", { to: "asked", amount: 5 }));
    expect(paid()).toEqual(["small"]);
    expect(cards(BOB)).toHaveLength(1);
  });

  it("with confirm, asks the requester in the owners' place", async () => {
    const { stage, give, paid, cards, tap } = await open();
    const { id } = await give({ confirm: true });
    await say(stage, ANN, pay(1));
    expect([cards(BOSS).length, paid().length]).toEqual([0, 0]);
    await tap(ANN, "Confirm");
    expect(paid()).toEqual([1]);
    expect(await stage.db.preapproval.findUnique({ where: { id } })).toMatchObject({ used: 1 });
  });

  it("ends after 30 days, or when its giver stops being an owner", async () => {
    const { stage, api, give, paid } = await open();
    await give();
    await stage.advance(30 * DAY_MS);
    await say(stage, ANN, pay(1));
    await give({ for: "person:bob" });
    await stage.person({ id: "cat", name: "Cat", role: "owner", telegramId: 9 });
    await api("PATCH", "/api/people/boss", { role: "member" });
    await say(stage, BOB, pay(2));
    expect(paid()).toEqual([]);
  });

  it("is explained", async () => {
    const { api, give } = await open();
    const { id } = await give();
    const explain = async (person: string) =>
      (await api("POST", "/api/explain", { person, agent: "desk", tool: "shop_pay" })).body;
    expect(await explain("ann")).toMatchObject({ verdict: "allow", preapprovals: [id] });
    expect(await explain("bob")).toMatchObject({ verdict: "hold" });
  });

  it.for([
    [{ for: "person:nobody" }, "there is no person"],
    [{ expiresAt: "2099-01-01T00:00:00Z" }, "within the next year"],
    [{ when: "args.(" }, "when"],
    [{ for: "ops", confirm: true }, "only a person can confirm"],
  ] as const)("refuses %j", async ([body, why]) => {
    const { api } = await open();
    const answer = await api("POST", "/api/preapprovals", { for: "person:ann", tools: ["shop_pay"], ...body });
    expect([answer.status, JSON.stringify(answer.body)]).toEqual([400, expect.stringContaining(why)]);
  });

  it("lets through exactly its uses, and nothing that it does not cover, whatever workers race for it", async () => {
    const { stage, api, give, shop, telegram } = await open();
    await Promise.all([stage.launch("worker"), stage.launch("worker")]);
    await api("POST", "/api/departments", { id: "sales", name: "Sales" });
    for (const id of ["ann", "bob"]) await api("PATCH", `/api/people/${id}`, { department: "sales" });
    const amounts = fc.array(fc.integer({ min: 1, max: 150 }), { minLength: 1, maxLength: 5 });
    let serial = 0;
    await fc.assert(
      fc.asyncProperty(
        fc.integer({ min: 1, max: 6 }),
        amounts,
        amounts,
        fc.boolean(),
        async (uses, anns, bobs, givenLate) => {
          const before = shop.calls.length;
          const giving = () => give({ id: `p${serial++}`, for: "department:sales", when: "args.amount <= 100", uses });
          const early = givenLate ? undefined : await giving();
          telegram.says(ANN, anns.map((amount) => pay(serial++, { amount })).join("\n"));
          telegram.says(BOB, bobs.map((amount) => pay(serial++, { amount })).join("\n"));
          await stage.settled();
          const { id } = early ?? (await giving());
          await stage.settled();

          const made = shop.calls.slice(before).map(({ args }) => Number(args.amount));
          expect(made.filter((amount) => amount > 100)).toEqual([]);
          expect(made).toHaveLength(Math.min(uses, [...anns, ...bobs].filter((amount) => amount <= 100).length));
          expect(await stage.db.approval.count({ where: { preapprovals: { has: id } } })).toBe(made.length);
          expect((await api("GET", `/api/preapprovals/${id}`)).body.used).toBe(made.length);
          await api("DELETE", `/api/preapprovals/${id}`);
          for (const person of [ANN, BOB]) await say(stage, person, "/stop");
        },
      ),
      { seed: 33, numRuns: 8 },
    );
  }, 120_000);
});

describe("a job", () => {
  async function withJob(prompt: string, rest = {}) {
    const opened = await open();
    await say(opened.stage, ANN, order("jobs_create", { prompt, every: "1h", ...rest }));
    const fire = () => opened.stage.advance(HOUR_MS).then(opened.stage.settled);
    return { ...opened, fire, job: await opened.stage.db.job.findFirstOrThrow() };
  }

  it("asks when it is made, and is allowed until its prompt changes", async () => {
    const { stage, tap, paid, fire, job, cards } = await withJob(`\n${pay(1)}`);
    await tap(BOSS, "Allow for this job");
    await fire();
    await say(stage, ANN, order("jobs_update", { id: job.id, paused: true }));
    await say(stage, ANN, order("jobs_update", { id: job.id, paused: false }));
    await fire();
    expect(paid()).toEqual([1, 1]);

    await say(stage, ANN, order("jobs_update", { id: job.id, prompt: pay(2) }));
    await fire();
    await fire();
    expect(paid()).toEqual([1, 1]);
    expect(cards(BOSS, "Allow for this job")).toHaveLength(1);
  });

  it("is not allowed by a card for its earlier prompt, nor by its creator's pre-approval", async () => {
    const { stage, tap, paid, fire, job, give } = await withJob(pay(1));
    await give();
    await say(stage, ANN, order("jobs_update", { id: job.id, prompt: pay(2) }));
    expect(await tap(BOSS, "Allow for this job")).toContain("Stale");
    await fire();
    expect(paid()).toEqual([]);
  });
});
