import { expect, it } from "vitest";
import { ANN, BOB, latch, obedient, order, startStage } from "../support/deputy.ts";
import { until } from "../support/until.ts";

const SLOTS = 8;

it("answers others while one member fans out on a slow model, and then finishes all of hers", async () => {
  const slow = latch();
  const stage = await startStage({
    env: { DEPUTY_WORKER_SLOTS: String(SLOTS) },
    script: (request) => (request.last.text.endsWith("slowly") ? slow.opened.then(() => "done") : obedient(request)),
  });
  const { telegram, model } = stage;
  const spawns = [1, 2, 3, 4, 5].map((part) => order("spawn", { request: `part ${part}, slowly` })).join("\n");
  for (const thread of [11, 12, 13]) telegram.says(ANN, `@${telegram.bot.username}\n${spawns}`, { chat: -100, thread });
  const working = () => model.requests.filter(({ last }) => last.text.endsWith("slowly")).length;
  const hasTooMany = () => working() > SLOTS / 2;
  // While her chats hold slots, even too large a share has no room. So a child must be put back after they have let go.
  const resting = () => stage.db.run.count({ where: { kind: "chat", status: "waiting" } });
  await until(async () => hasTooMany() || (working() === SLOTS / 2 && (await resting()) === 3));
  const children = await stage.db.run.findMany({ where: { kind: "child" }, select: { id: true, attempt: true } });
  const claimedAgain = children.map(({ id, attempt }) => ({ id, attempt: { gt: attempt } }));
  await stage.db.run.updateMany({ where: { status: "queued" }, data: { dueAt: new Date(0) } });
  await until(() => hasTooMany() || stage.db.run.count({ where: { status: "queued", OR: claimedAgain } }));

  telegram.says(BOB, "hello");
  await until(() => telegram.in(BOB).length > 0 || hasTooMany());
  expect(working()).toBe(SLOTS / 2);
  await telegram.sees(BOB, "Echo: hello");
  slow.open();
  await stage.settled();
  expect(await stage.db.run.count({ where: { kind: "child", status: "done" } })).toBe(15);
});
