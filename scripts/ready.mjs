// Makes a clone ready to run. Four fifths of node_modules only build and test Deputy, so what this installs for a build
// it removes afterwards, as the Dockerfile does.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { installAll, isInstalled, removeDevDependencies } from "./packages.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const build = (...args) =>
  spawnSync(process.execPath, ["scripts/build.mjs", ...args], { stdio: "inherit" }).status === 0;

if (!isInstalled({ withDev: false }) || !build("--check")) {
  // Someone who works on Deputy keeps their tools.
  const hadTools = existsSync("node_modules/esbuild");
  installAll();
  if (!build()) process.exit(1);
  if (!hadTools) removeDevDependencies();
}
