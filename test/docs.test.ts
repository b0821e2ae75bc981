import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { COMMANDS } from "../src/chat/commands/list.ts";
import { Environment } from "../src/config/environment.ts";
import { PACKAGE_ROOT } from "../src/config/paths.ts";
import { BUILT_IN_TOOLS } from "../src/tools/list.ts";

const read = (path: string) => readFileSync(join(PACKAGE_ROOT, path), "utf8");
const MANUAL = readdirSync(join(PACKAGE_ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));

/** As GitHub makes them from headings. */
const anchorsIn = (page: string) =>
  read(page)
    .match(/(?<=^#+ ).*/gm)
    ?.map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );

it("links only to files and headings that exist", () => {
  const broken = ["README.md", "CHANGELOG.md", "examples/agents/README.md", ...MANUAL].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      const exists = existsSync(join(PACKAGE_ROOT, target)) && (!anchor || anchorsIn(target)?.includes(anchor));
      return exists ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

it("lists every page in the README", () => {
  expect(MANUAL.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

it("describes every variable that Deputy reads, and no other", () => {
  const described = read("docs/configuration.md").match(/(?<=^\| `)[A-Z_]{2,}/gm);
  expect(described?.toSorted()).toEqual(Object.keys(Environment.shape).toSorted());
});

it("describes every chat command", () => {
  expect(COMMANDS.filter(({ name }) => !new RegExp(`\`/${name}\\b`).test(read("docs/chat.md")))).toEqual([]);
});

it("gives every built-in tool with its effect", () => {
  const rows = read("docs/tools.md").split("\n");
  const missing = BUILT_IN_TOOLS.filter(
    ({ name, effect }) => !rows.some((row) => row.includes(`\`${name}\``) && row.includes(`| ${effect} |`)),
  );
  expect(missing.map(({ name }) => name)).toEqual([]);
});
