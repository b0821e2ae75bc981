import { expect, it } from "vitest";
import { runScript } from "../db/processes.ts";
import { until } from "../support/until.ts";

/** The size of the heap for new objects, after work of which much survives a collection. */
async function youngMiB(prepare) {
  const { lines } = runScript(`
    const { getHeapSpaceStatistics } = await import("node:v8");
    const { keepHeapSmall } = await import("./build/config/memory.js");
    ${prepare};
    const kept = [];
    for (let turn = 0; turn < 2000; turn++) {
      kept[turn % 200] = Array.from({ length: 1000 }, (_, index) => ({ turn, index }));
      await new Promise(setImmediate);
    }
    console.log(getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space").space_size / 2 ** 20);`);
  return Number(await until(() => lines[0]));
}

it("keeps the heap for new objects from growing in a burst", async () => {
  const [usual, kept] = await Promise.all([youngMiB(""), youngMiB("keepHeapSmall()")]);
  expect(usual).toBeGreaterThan(30);
  expect(kept).toBeLessThan(17);
});

it("does so at once for a heap that loading has grown, since a start goes on without a pause", async () => {
  const start = `
    const loaded = [];
    const load = () => loaded.push(Array.from({ length: 1000 }, (_, index) => ({ index })));
    while (getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space").space_size < 7e6) load();
    keepHeapSmall();
    for (let more = 0; more < 1000; more++) load()`;
  expect(await youngMiB(start)).toBeLessThan(17);
});

it("leaves that heap alone if whoever started Node chose its size", async () => {
  const chosen = await youngMiB('process.env.NODE_OPTIONS = "--max-semi-space-size=16"; keepHeapSmall()');
  expect(chosen).toBeGreaterThan(30);
});

it("lets little garbage pile up", async () => {
  const { lines } = runScript(`
    const { keepHeapSmall, letGoOf } = await import("./build/config/memory.js");
    keepHeapSmall();
    const answer = () => Array.from({ length: 250_000 }, (_, index) => index + 0.5);
    const held = Array.from({ length: 50 }, answer);
    letGoOf(Infinity);
    const inUse = process.memoryUsage().heapUsed;
    let peak = 0;
    for (let turn = 0; turn < 300; turn++) {
      held[turn % held.length] = answer();
      peak = Math.max(peak, process.memoryUsage().heapUsed);
    }
    console.log(peak / inUse);`);
  expect(Number(await until(() => lines[0], 40_000))).toBeLessThan(2);
});
