import { describe, expect, it } from "vitest";
import { ANN, BOB, BOSS, order, startStage } from "../support/deputy.ts";

const DAY = 24 * 3_600_000;

/** Ann and Bob each wait for an approval, and Ann's, which is the older, is then damaged. */
async function twoCards(damage: object) {
  const stage = await startStage();
  const { telegram, db } = stage;
  const git = await stage.connect("git", { merge: ({ id }) => `merged ${String(id)}` });
  await stage.agent({ id: "release", allTools: true, callers: { team: { tools: "*" } } });
  const cards = [];
  for (const id of [ANN, BOB]) {
    await stage.talkTo(id, "release");
    telegram.says(id, order("git_merge", { id }));
    cards.push(await telegram.sees(BOSS, `id: ${id}`));
  }
  await stage.settled();
  await db.decision.updateMany({ where: { root: "person:ann" }, data: damage });
  const statusesOf = async (root: string) => {
    const select = { status: true };
    const rows = [
      await db.run.findFirst({ where: { root }, select }),
      await db.decision.findFirst({ where: { root }, select }),
      await db.approval.findFirst({ where: { run: { root } }, select }),
    ];
    return rows.map((row) => row?.status);
  };
  return { stage, telegram, git, damaged: cards[0], statusesOf };
}

describe.each([
  ["whose payload no longer parses", { payload: { calls: 7 } }],
  ["of an unknown kind", { kind: "handover" }],
])("a stored decision %s", (_, damage) => {
  it("ends with its run when it is due, and the others still expire", async () => {
    const { stage, telegram, damaged, statusesOf } = await twoCards(damage);
    await stage.advance(DAY);
    await telegram.sees(BOB, "Heard: Expired");
    await telegram.sees(ANN, "I could not finish: A card that it waited for can no longer be read.");
    await stage.settled();
    expect(await statusesOf("person:ann")).toEqual(["cancelled", "cancelled", "cancelled"]);
    expect(damaged.buttons).toEqual([]);
  });

  it("is cancelled by /stop", async () => {
    const { stage, telegram, damaged, statusesOf } = await twoCards(damage);
    telegram.says(ANN, "/stop");
    await telegram.sees(ANN, "Stopped.");
    await stage.settled();
    expect(await statusesOf("person:ann")).toEqual(["cancelled", "cancelled", "cancelled"]);
    expect(await statusesOf("person:bob")).toEqual(["waiting", "pending", "pending"]);
    expect(damaged.text).toContain("Stopped by Ann.");
  });

  it("takes no tap or reply, and leaves the others to /approvals", async () => {
    const { stage, telegram, git, damaged } = await twoCards(damage);
    expect(await telegram.taps(BOSS, damaged, "Approve")).toMatch(/can no longer be read|no such approval/);
    telegram.says(BOSS, "what is this?", { replyTo: damaged });
    await telegram.sees(BOSS, "Echo:");
    const before = telegram.in(BOSS).length;
    telegram.says(BOSS, "/approvals");
    await stage.settled();
    const shown = telegram.in(BOSS).slice(before);
    expect(shown.map(({ text }) => text)).toEqual([expect.stringContaining(`id: ${BOB}`)]);
    await telegram.taps(BOSS, shown[0], "Approve");
    await telegram.sees(BOB, `merged ${BOB}`);
    expect(git.calls).toHaveLength(1);
  });
});

it("expires the other cards when one cannot be drawn", async () => {
  const { stage, telegram } = await twoCards({ runId: null });
  await stage.advance(DAY);
  await telegram.sees(BOB, "Heard: Expired");
  expect(stage.logs.map(({ event }) => event)).toContain("decision_not_expired");
});
