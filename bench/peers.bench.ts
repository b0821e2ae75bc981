// Deputy beside other self-hosted agents. Each file in peers/ says how to install one and which variable names it.
// With QUICK=1 the samples are small: enough to see that a peer works, and no basis for figures.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, test } from "vitest";
import type { Bot } from "./harness/bot.ts";
import { startInstall } from "./harness/install.ts";
import {
  burst,
  exchange,
  median,
  onTelegram,
  percentile,
  promptBytes,
  range,
  series,
  settle,
  slowly,
  withPeak,
} from "./harness/measure.ts";
import { crash, restartMs } from "./harness/restarts.ts";
import { addMembers } from "./harness/seed.ts";
import { printTable, times } from "./harness/table.ts";
import { hermes } from "./peers/hermes.ts";
import { openClaw } from "./peers/openclaw.ts";
import { requireLoopbackOnly, startPeer } from "./peers/peer.ts";
import { skeleton } from "./peers/skeleton.ts";
import { zeroClaw } from "./peers/zeroclaw.ts";

const PEERS = [openClaw, hermes, zeroClaw, skeleton];
const SIZE = process.env.QUICK
  ? { restMs: 1000, messages: 3, users: 5, inFlight: 3, recoveryMs: 90_000 }
  : { restMs: 120_000, messages: 30, users: 100, inFlight: 20, recoveryMs: 180_000 };
const WARM_UP_MESSAGES = 3;
/** Telegram allows a chat about one message a second, and some peers pace themselves to that. */
const PAUSE_MS = 1100;
const TIMEOUT_MS = 20 * 60_000;

async function measure(bot: Bot): Promise<Record<string, number>> {
  const prompt = await promptBytes(bot, 1);
  const startMs = await restartMs(bot);
  await sleep(SIZE.restMs);
  const idleMib = bot.mib();

  const { results } = await series(bot, WARM_UP_MESSAGES + SIZE.messages, async () => {
    await sleep(PAUSE_MS);
    return exchange(bot, onTelegram(bot, 1));
  });
  const model = results.slice(WARM_UP_MESSAGES).map(({ modelMs }) => modelMs);
  const reply = results.slice(WARM_UP_MESSAGES).map(({ replyMs }) => replyMs);

  await settle(bot);
  const cpuBefore = bot.cpuMs();
  const { lastMs, peakMib } = await withPeak(bot, () => burst(bot, SIZE.users, slowly(1000)));
  // Work that a bot puts off until after its reply is still part of the turn.
  await settle(bot);
  const cpuMs = (bot.cpuMs() - cpuBefore) / SIZE.users;

  const recovery = await crash(bot, SIZE.inFlight, SIZE.recoveryMs);
  await settle(bot);
  const answers = recovery.answers();

  return {
    [`Message to model, p50 of ${SIZE.messages}, ms`]: median(model),
    "Message to model, p95, ms": percentile(model, 0.95),
    "Message to reply, p50, ms": median(reply),
    "Message to reply, p95, ms": percentile(reply, 0.95),
    [`${SIZE.users} users at once with a 1 s model, all answered, ms`]: lastMs,
    "CPU a turn, in that burst, ms": cpuMs,
    "Memory, idle, MiB": idleMib,
    "Memory, peak in that burst, MiB": peakMib,
    "Restart to first reply, ms": startMs,
    'System prompt and tools for a "hi", bytes': prompt,
    [`After kill -9, ${SIZE.inFlight} messages in flight all answered, ms`]: recovery.lastMs,
    "Of those, never answered": answers.filter((count) => count === 0).length,
    "Of those, answered more than once": answers.filter((count) => count > 1).length,
  };
}

const installed = PEERS.flatMap((peer) => {
  const program = process.env[peer.variable];
  return program ? [{ peer, program }] : [];
});
const columns = new Map<string, Record<string, number>>();

if (installed.length === 0) {
  test("peers", () => {
    console.log(
      `\nNo peer to compare with. Set ${PEERS.map(({ variable }) => variable).join(" or ")}: see bench/peers/.`,
    );
  });
} else {
  beforeAll(requireLoopbackOnly);

  test("Deputy", { timeout: TIMEOUT_MS }, async () => {
    const install = await startInstall();
    await addMembers(install, SIZE.users);
    columns.set("Deputy", await measure(install));
  });

  for (const { peer, program } of installed) {
    test(peer.name, { timeout: TIMEOUT_MS }, async () => {
      columns.set(peer.name, await measure(await startPeer(peer, program, range(SIZE.users))));
    });
  }

  afterAll(() => {
    const [deputy, ...others] = columns.values();
    if (!deputy || !columns.has("Deputy")) return;
    const rows = Object.entries(deputy).map(([name, ours]) => [
      name,
      ours,
      ...others.map(({ [name]: theirs = Number.NaN }) => (ours === 0 ? theirs : times(theirs, ours))),
    ]);
    printTable("Beside other agents, with each figure as a multiple of Deputy's", ["Measure", ...columns.keys()], rows);
  });
}
