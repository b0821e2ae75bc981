// Keeps node_modules in step with the lock file.
import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, readFileSync } from "node:fs";

/** Whether the lock file's packages are there: all of them, or just those that a built Deputy runs on. */
export function isInstalled({ withDev }) {
  // A link leads to modules that are managed somewhere else.
  if (lstatSync("node_modules", { throwIfNoEntry: false })?.isSymbolicLink()) return true;
  if (!existsSync("node_modules/.package-lock.json")) return false;
  const installed = packagesOf("node_modules/.package-lock.json");
  return Object.entries(packagesOf("package-lock.json")).every(
    ([path, { version, dev, optional, devOptional }]) =>
      path === "" ||
      (installed[path] ? installed[path].version === version : optional || devOptional || (dev && !withDev)),
  );
}

export function installAll() {
  if (isInstalled({ withDev: true })) return;
  console.error("Installing dependencies…");
  // `npm ci` begins by emptying node_modules, which a running Deputy may be using.
  npm(`${isInstalled({ withDev: false }) ? "install --no-save" : "ci"} --include=dev --include=optional`);
}

export function removeDevDependencies() {
  console.error("Removing what only the build needed…");
  npm("prune --no-save --omit=dev --include=optional");
}

function npm(command) {
  // No dependency needs its install script, and the build is a step of its own.
  const line = `npm ${command} --ignore-scripts --no-audit --no-fund --loglevel=error`;
  const { status } = spawnSync(line, { shell: true, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

function packagesOf(lockFile) {
  return JSON.parse(readFileSync(lockFile, "utf8")).packages;
}
