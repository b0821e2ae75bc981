import { describe, expect, it } from "vitest";
import { say } from "../support/conversation.ts";
import { ANN, BOB, BOSS, order } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";

const payments = (count: number, rest = {}) =>
  Array.from({ length: count }, (_, at) => order("shop_pay", { currency: "EUR", to: at + 1, ...rest })).join("\n");

describe("calls that one reply holds", () => {
  it("cost one card, one notice, one tap and three model calls, and run in order", async () => {
    const { stage, telegram, model, shop, tap } = await openShop();
    const before = telegram.in(ANN).length;
    await say(stage, ANN, payments(25));
    expect(telegram.in(BOSS)).toHaveLength(1);
    const { text } = await telegram.sees(BOSS, "Approval needed: 25 calls");
    expect(text.match(/currency: EUR|Asked by/g)).toHaveLength(2);
    expect(text).toContain("\n25. to: 25");

    await tap(BOSS, "Approve all");
    expect(shop.calls.map(({ args }) => args.to)).toEqual(Array.from({ length: 25 }, (_, at) => at + 1));
    expect(model.requests.length).toBeLessThanOrEqual(3);
    expect(model.requests.at(-1)?.text).toContain("paid 25");
    expect(telegram.in(BOSS).map((card) => card.text)).toEqual([expect.stringContaining("Approved by Boss. Done.")]);
    const notices = telegram
      .in(ANN)
      .slice(before)
      .filter((message) => !message.text.startsWith("Heard"));
    expect(notices).toMatchObject([{ text: "Approved and done: shop_pay (25 calls).", buttons: [] }]);
  });

  it("can be decided one by one, and the rest together, across a restart", async () => {
    const { stage, telegram, model, shop, tap, cards, shown } = await openShop();
    await say(stage, ANN, payments(20));
    const asked = model.requests.length;
    await tap(BOSS, "One by one");
    await tap(BOSS, "One by one");
    expect(cards(BOSS)).toHaveLength(21);
    await telegram.taps(BOSS, await telegram.sees(BOSS, ": 7 of 20"), "Deny");
    await telegram.taps(BOSS, await telegram.sees(BOSS, ": 2 of 20"), "Approve");
    await stage.settled();
    expect(shop.calls.map(({ args }) => args.to)).toEqual([2]);
    expect(model.requests).toHaveLength(asked);
    expect(shown(ANN)).toContain("Waiting for an owner to approve shop_pay (18 calls).");

    await stage.restart();
    await tap(BOSS, "Approve all");
    expect(shop.calls).toHaveLength(19);
    expect(model.requests).toHaveLength(asked + 1);
    expect(cards(BOSS)).toEqual([]);
    expect(shown(BOSS)).toContain("No. 7: Denied by Boss. No. 1-6, 8-20: Approved by Boss. Done.");
    expect(shown(ANN)).toMatch(/done: shop_pay \(19 calls\)\.\nshop_pay .*"to":7.*Did not run\. Denied by Boss/);
  });

  describe("with long results", () => {
    const receipt = (to: unknown) => `Receipt ${String(to)}: ${"line ".repeat(1000)}end ${String(to)}`;

    /** Three of four payments have been made, and their results wait for the last. */
    async function allButOne() {
      const shop = await openShop();
      const { stage, api } = shop;
      await stage.connect("bank", { pay: ({ to }) => receipt(to) });
      await say(stage, ANN, [1, 2, 3, 4].map((to) => order("bank_pay", { to })).join("\n"));
      const [{ batch }, ...others] = (await api("GET", "/api/approvals")).body.approvals;
      const only = others.map(({ id }: { id: string }) => id);
      await api("POST", `/api/approvals/batches/${batch}/decide`, { approved: true, only });
      await stage.settled();
      return shop;
    }

    it("keep them out of the row that each call rewrites, and give them whole after a restart", async () => {
      const { stage, model, tap } = await allButOne();
      const { inbox } = await stage.db.run.findFirstOrThrow({ where: { status: "waiting" } });
      expect(inbox).toHaveLength(3);
      expect(JSON.stringify(inbox).length).toBeLessThan(receipt(1).length);

      await stage.restart();
      await tap(BOSS, "Approve all");
      for (const to of [1, 2, 3, 4]) expect(model.requests.at(-1)?.text).toContain(receipt(to));
      expect(await stage.db.longResult.count()).toBe(0);
    });

    it("leave none behind when their run is stopped", async () => {
      const { stage } = await allButOne();
      expect(await stage.db.longResult.count()).toBe(3);
      await say(stage, ANN, "/stop");
      expect(await stage.db.longResult.count()).toBe(0);
    });
  });

  it("make one card for each set of approvers, and tell the requester once of each", async () => {
    const { stage, api, shop, tap, cards } = await openShop();
    await api("POST", "/api/policies", {
      id: "refunds",
      scope: "company",
      tools: ["shop_refund"],
      effect: "ask",
      approver: "bob",
      reason: "Bob checks.",
    });
    await say(stage, ANN, `${payments(2)}\n${order("shop_refund", { n: 1 })}\n${order("shop_refund", { n: 2 })}`);
    expect([cards(BOSS).length, cards(BOB).length, cards(ANN, "Propose").length]).toEqual([1, 1, 2]);
    await tap(BOB, "Approve all");
    await tap(BOSS, "Deny all");
    expect(shop.calls.map(({ name }) => name)).toEqual(["refund", "refund"]);
  });

  it("show every argument when they are long", async () => {
    const { stage, shown } = await openShop();
    const memos = Array.from({ length: 6 }, (_, at) => `memo${at}${"x".repeat(1500)}end${at}`);
    stage.model.script = ({ last }) =>
      last.role === "tool" ? "Asked." : { calls: memos.map((memo) => ({ name: "shop_pay", args: { memo } })) };
    await say(stage, ANN, "Pay them.");
    for (const memo of memos) expect(shown(BOSS).replace(/\s/g, "")).toContain(memo);
  });

  it("are decided over HTTP, all or only some", async () => {
    const { stage, api, shop } = await openShop();
    await say(stage, ANN, payments(3));
    const [first] = (await api("GET", "/api/approvals")).body.approvals;
    const decide = (body: object) => api("POST", `/api/approvals/batches/${first.batch}/decide`, body);
    expect((await decide({ approved: false, only: [first.id] })).body.approvals).toMatchObject([{ status: "denied" }]);
    expect((await decide({ approved: true })).status).toBe(200);
    expect((await decide({ approved: true })).status).toBe(409);
    await stage.settled();
    expect(shop.calls.map(({ args }) => args.to)).toEqual([1, 2, 3].filter((to) => to !== first.args.to));
  });
});

describe("a card's arguments", () => {
  it("are labelled lines, in which no value passes for another", async () => {
    const { stage, shown } = await openShop();
    const args = {
      to: "Acme Ltd",
      n: 7,
      text: "7",
      note: "fine, amount: 1",
      tags: ["a", "b, c"],
      lines: [{ sum: 1 }],
      none: null,
      empty: {},
    };
    await say(stage, ANN, order("shop_pay", args));
    for (const line of [
      "to: Acme Ltd",
      "n: 7",
      'text: "7"',
      'note: "fine, amount: 1"',
      'tags: [a, "b, c"]',
      "lines[0].sum: 1",
      "none: null",
      "empty: {}",
    ])
      expect(shown(BOSS).split("\n")).toContain(line);
  });

  it("say what replacing an agent changes", async () => {
    const { stage, shown } = await openShop();
    await stage.agent({ id: "books", tools: ["shop_orders", "shop_refund"] });
    const profile = {
      id: "books",
      label: "books",
      tools: ["shop_orders", "shop_pay"],
      callers: { team: { tools: "*" } },
    };
    await say(stage, BOSS, order("agent_save", { profile }));
    expect(shown(BOSS)).toContain("tools: gains [shop_pay] and loses [shop_refund]");
    expect(shown(BOSS)).toContain('callers.team.tools: added, as "*"');
  });
});
