import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PACKAGE_ROOT } from "../../config/paths.ts";
import { readConfig } from "../open.ts";
import { createDialogue } from "./dialogue.ts";
import { setUp } from "./set-up.ts";

/** For a first start on a terminal. Returns whether to go on and start. */
export async function welcome(): Promise<boolean> {
  const dialogue = createDialogue({ input: process.stdin, output: process.stdout });
  const choice = await dialogue.choose("Deputy has no messenger and no model yet.", {
    init: "Set them up now (deputy init)",
    demo: "Watch the demo, which needs no keys",
    start: "Start without them",
  });
  if (choice === "init") await setUp(dialogue, readConfig);
  if (choice === "demo") await import(pathToFileURL(join(PACKAGE_ROOT, "examples/demo.mjs")).href);
  return choice !== "demo";
}
