import { expect, it } from "vitest";
import { createThrottle } from "../../src/http/throttle.ts";
import { MIB } from "../../src/input/bytes.ts";
import { latch } from "../support/deputy.ts";

it("refuses a body while too many bytes wait, and takes it again afterwards", async () => {
  const throttled = createThrottle("events");
  const busy = latch();
  const waiting = Array.from({ length: 32 }, () => throttled(4 * MIB, () => busy.opened));
  await expect(throttled(1, async () => "taken")).rejects.toThrow(/Too many events are waiting/);
  busy.open();
  await Promise.all(waiting);
  expect(await throttled(4 * MIB, async () => "taken")).toBe("taken");
});
