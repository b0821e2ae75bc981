import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Environment } from "../../src/config/environment.ts";
import { PACKAGE_ROOT } from "../../src/config/paths.ts";

it("describes in docs/configuration.md every variable that Deputy reads, and no other", () => {
  const page = readFileSync(join(PACKAGE_ROOT, "docs/configuration.md"), "utf8");
  expect(page.match(/(?<=^\| `)[A-Z_]{2,}/gm)?.toSorted()).toEqual(Object.keys(Environment.shape).toSorted());
});
