// A reply, or the result of a read, is saved with the write that follows it. Nothing may fall into that gap.
import { expect, it } from "vitest";
import { ANN, BOSS, call, latch } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";
import { until } from "../support/until.ts";

it("makes a call that was approved during a slow read before it asks the model again", async () => {
  const slow = latch();
  const plans = [
    {
      calls: [
        { name: "shop_pay", args: { to: "Al" } },
        { name: "spawn", args: { request: "Look." } },
      ],
    },
    call("slow_look"),
  ];
  const { stage, telegram, model, cards } = await openShop({
    script: ({ text }) => (text.includes("Pay Al") && plans.shift()) || "Done.",
  });
  const server = await stage.connect("slow", { look: { readOnly: true, run: () => slow.opened.then(() => "seen") } });
  telegram.says(ANN, "Pay Al");
  await until(() => server.calls.length > 0 && cards(BOSS).length > 0);
  await telegram.taps(BOSS, cards(BOSS)[0], "Approve");
  slow.open();
  await stage.settled();
  expect(model.requests.find(({ text }) => text.includes("seen"))?.text).toContain("paid Al");
});

it("counts a reply whose agent was deleted while the model wrote it", async () => {
  const slow = latch();
  const usage = { input: 700, output: 70 };
  const { stage, telegram, model, shop } = await openShop({
    script: () => slow.opened.then(() => ({ ...call("shop_orders"), usage })),
  });
  telegram.says(ANN, "Any orders?");
  await until(() => model.requests.length);
  await stage.db.agent.delete({ where: { id: "desk" } });
  slow.open();
  await telegram.sees(ANN, "desk has been deleted");
  expect(shop.calls).toEqual([]);
  expect(await stage.db.usage.findMany()).toMatchObject([{ inputTokens: 700, outputTokens: 70 }]);
});
