// Planting takes minutes. This keeps the list from going stale between two runs of `npm run planted`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { PACKAGE_ROOT } from "../../src/config/paths.ts";
import { FAULTS } from "./faults.mjs";

const read = (...path: string[]) => readFileSync(join(PACKAGE_ROOT, ...path), "utf8");

it("has a fault for each promise, and a promise for each fault", () => {
  const [tables = ""] = read("docs/guarantees.md").split("## The fault run");
  const promises = [...tables.matchAll(/^\| (?:● )?(?!Promise \|)(.*?) \|/gm)].map(([, promise = ""]) => promise);
  const broken = FAULTS.map((fault) => promises.find((promise) => promise.startsWith(fault.promise)) ?? fault.promise);
  expect(new Set(broken)).toEqual(new Set(promises));
});

it("has only faults that still apply", () => {
  const stale = FAULTS.filter(({ plant: [file, before] }) => read("src", file).split(before).length !== 2);
  expect(stale.map(({ what }) => what)).toEqual([]);
});
