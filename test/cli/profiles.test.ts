import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { readPaths } from "../../src/cli/sources.ts";
import { tempFolder } from "../support/database.ts";

const profile = { id: "cafe", label: "Café €" };
const text = JSON.stringify(profile, null, 2).replaceAll("\n", "\r\n");

function read(content: string | Buffer) {
  const file = join(tempFolder(), "agents.json");
  writeFileSync(file, content);
  return readPaths([file]).then(({ agents }) => agents);
}

it.each([
  ["a list", `[${text}]`],
  ["the API's list", `{"agents": [${text}], "next": null}`],
  ["a byte order mark", `\uFEFF${text}`],
  ["UTF-16", Buffer.from(`\uFEFF${text}`, "utf16le")],
  ["Windows-1252", Buffer.from(text.replace("€", "\x80"), "latin1")],
])("reads a profile saved with %s", async (_, content) => {
  expect(await read(content)).toMatchObject([profile]);
});

it.each([
  ["", "agents.json is not JSON"],
  ["[]", "holds no profile"],
  [`[${text},${text}]`, '"cafe" appears twice'],
  ['{"id": "a", "label": "A", "tool": []}', /agents.json: tool: unknown field/],
  ['{"id": "a", "label": "A\\u0000"}', "label: holds a NUL"],
])("says what is wrong with %j", async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

it("names a file that is not there", async () => {
  await expect(readPaths([join(tempFolder(), "gone.zip")])).rejects.toThrow(
    /^Cannot read .*gone\.zip: there is no such/,
  );
});
