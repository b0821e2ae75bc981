// Installs the dependencies unless they already match the lock file, so that a fresh clone needs no separate step.
import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

if (!isInstalled()) {
  console.error("Installing dependencies…");
  // No dependency needs its install script, and the build follows anyway.
  const command = "npm ci --include=dev --include=optional --ignore-scripts --no-audit --no-fund --loglevel=error";
  process.exitCode = spawnSync(command, { shell: true, stdio: ["ignore", 2, 2] }).status ?? 1;
}

function isInstalled() {
  // A link leads to modules that are managed somewhere else.
  if (lstatSync("node_modules", { throwIfNoEntry: false })?.isSymbolicLink()) return true;
  if (!existsSync("node_modules/.package-lock.json")) return false;
  const installed = packagesOf("node_modules/.package-lock.json");
  return Object.entries(packagesOf("package-lock.json")).every(
    ([path, { version, optional, devOptional }]) =>
      path === "" || (installed[path] ? installed[path].version === version : optional || devOptional),
  );
}

function packagesOf(lockFile) {
  return JSON.parse(readFileSync(lockFile, "utf8")).packages;
}
