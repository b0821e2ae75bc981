import { describe, expect, it, onTestFinished } from "vitest";
import { say } from "../support/conversation.ts";
import { ANN, BOB, BOSS, call, latch, obedient, order } from "../support/deputy.ts";
import { serve } from "../support/serve.ts";
import { openShop } from "../support/shop.ts";
import { until } from "../support/until.ts";

const HOUR = 3_600_000;
const pay = order("shop_pay", { to: "acme", amount: 5 });

describe("an identical call that is held", () => {
  it("shares one card and one payment between a run and its subagent, and both hear", async () => {
    const { stage, shop, cards, tap, shown } = await openShop();
    await say(stage, ANN, `${order("spawn", { request: order("shop_pay", { amount: 5, to: "acme" }) })}\n${pay}`);
    expect(cards(BOSS)).toHaveLength(1);
    await tap(BOSS, "Approve");
    expect(shop.calls).toHaveLength(1);
    expect(shown(ANN)).toMatch(/subtask \w+\) answered:\s+Heard:.*paid acme/s);
    expect(await stage.db.run.count({ where: { endedAt: null } })).toBe(0);
  });

  it("joins a card that was tapped while the model was repeating it", async () => {
    const { stage, telegram, model, shop, cards } = await openShop();
    const thinking = latch();
    let repeating = false;
    model.script = (request) => {
      if (repeating || !request.last.text.includes("answered")) return obedient(request);
      repeating = true;
      return thinking.opened.then(() => call("shop_pay", { to: "acme", amount: 5 }));
    };
    telegram.says(ANN, `${order("spawn", { request: "hello" })}\n${pay}`);
    await until(() => repeating && cards(BOSS).length);
    await telegram.taps(BOSS, cards(BOSS)[0], "Approve");
    thinking.open();
    await stage.settled();
    expect(cards(BOSS)).toEqual([]);
    expect(shop.calls).toHaveLength(1);
  });

  it("joins across /new, hears of a denial, and never joins another person's", async () => {
    const { stage, cards, tap } = await openShop();
    await say(stage, ANN, pay);
    await say(stage, ANN, "/new");
    await say(stage, ANN, pay);
    expect(cards(BOSS)).toHaveLength(1);
    await tap(BOSS, "Deny");
    expect(await stage.db.run.count({ where: { endedAt: null } })).toBe(0);

    await stage.talkTo(BOB, "desk");
    await say(stage, ANN, pay);
    await say(stage, BOB, pay);
    expect(cards(BOSS)).toHaveLength(2);
  });
});

it("sends no call that was stopped while its server was slow to connect", async () => {
  const { stage, api, telegram, shop } = await openShop();
  let slow: Promise<void> | undefined;
  let waiting = 0;
  const door = await serve(async (req, res, body) => {
    if (slow) waiting++;
    await slow;
    const headers = Object.entries(req.headers).filter(([name]) => /^(accept|content-type|mcp-)/.test(name));
    if (req.method !== "POST" || body.includes("subscriptions/listen")) return res.writeHead(405).end();
    const answer = await fetch(shop.url, { method: "POST", headers: headers as [string, string][], body });
    return res
      .writeHead(answer.status, { "content-type": answer.headers.get("content-type") ?? "" })
      .end(await answer.text());
  });
  onTestFinished(() => door.close());
  await api("POST", "/api/connections", { id: "far", url: `${door.url}/mcp`, trustAnnotations: true });
  await stage.restart();

  const connecting = latch();
  slow = connecting.opened;
  telegram.says(ANN, order("far_refund", { id: "stopped" }));
  await until(() => waiting);
  telegram.says(ANN, "/stop");
  await telegram.sees(ANN, "Stopped.");
  connecting.open();
  await say(stage, ANN, order("far_refund", { id: "later" }));
  expect(shop.calls.map(({ args }) => args.id)).toEqual(["later"]);
});

describe("a write whose outcome is unknown", () => {
  const refund = order("shop_refund", { id: 7 });

  it("is not tried again by the model, when it timed out, without a tap", async () => {
    const { stage, api, model, shop, cards, shown } = await openShop();
    const hanging = latch();
    onTestFinished(hanging.open);
    shop.setTools({ refund: { destructive: false, run: () => hanging.opened.then(() => "refunded") } });
    await api("POST", "/api/connections", { id: "shop", url: shop.url, trustAnnotations: true, timeoutSeconds: 1 });
    model.script = ({ last }) => (last.text.includes("Refused") ? "I give up." : call("shop_refund", { id: 7 }));
    await say(stage, ANN, "Refund order 7");
    expect(shop.calls).toHaveLength(1);
    expect(shown(ANN)).toContain("outcome unknown");
    expect(cards(BOSS)[0]?.text).toContain("outcome unknown");
  });

  it("needs a tap from any of that caller's sessions and subagents for a day, and from nobody else's", async () => {
    const { stage, shop, cards } = await openShop();
    shop.dropNextAnswer();
    await say(stage, ANN, refund);
    await say(stage, ANN, "/new");
    await say(stage, ANN, order("spawn", { request: refund }));
    expect([shop.calls.length, cards(BOSS).length]).toEqual([1, 1]);

    await stage.talkTo(BOB, "desk");
    await say(stage, BOB, refund);
    await stage.advance(25 * HOUR);
    await stage.settled();
    await say(stage, ANN, refund);
    expect(shop.calls).toHaveLength(3);
  });

  it("is told once to whoever approved it ahead, and to a job's creator in place of its recipient", async () => {
    const { stage, api, shop, shown } = await openShop();
    const told = () => [BOSS, ANN, BOB].map((chat) => shown(chat).split(": outcome unknown.").length - 1);
    await api("POST", "/api/preapprovals", { for: "person:ann", tools: ["shop_pay"] });
    shop.dropNextAnswer();
    await say(stage, ANN, pay);
    expect(told()).toEqual([1, 1, 0]);

    await api("POST", "/api/jobs", { id: "daily", agent: "desk", prompt: pay, every: "1h", deliverTo: "bob" });
    await api("POST", "/api/preapprovals", { for: "job:daily", tools: ["shop_pay"] });
    shop.dropNextAnswer();
    await stage.advance(HOUR).then(stage.settled);
    expect(told()).toEqual([2, 1, 0]);
  });

  it("is made again by a job's next scheduled run, but not by Run now", async () => {
    const { stage, api, shop } = await openShop();
    await api("POST", "/api/jobs", { id: "daily", agent: "desk", prompt: refund, every: "1h" });
    shop.dropNextAnswer();
    await stage.advance(HOUR).then(stage.settled);
    await api("POST", "/api/jobs/daily/run").then(stage.settled);
    expect(shop.calls).toHaveLength(1);
    await stage.advance(HOUR).then(stage.settled);
    expect(shop.calls).toHaveLength(2);
  });
});
