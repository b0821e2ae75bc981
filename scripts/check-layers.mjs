// Fails if an import under src/ (or the folder given) points up the layers, closes a circle of folders, or brings I/O into a pure folder.
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";

/** From the top down. A folder may import from its own layer and those below. */
const LAYERS = [
  ["cli", "app"],
  ["api", "http", "console", "channels", "peers"],
  ["chat", "tools", "connections", "jobs", "ops", "reports", "skills", "transfer", "retention"],
  ["decisions", "workspace", "documents"],
  ["runs", "rules", "prompt", "models", "sandbox"],
  [
    "agents",
    "people",
    "logins",
    "company",
    "settings",
    "memory",
    "knowledge",
    "history",
    "outbox",
    "audit",
    "preapprovals",
  ],
  ["authority", "policy"],
  ["db", "queue", "network", "config", "input", "text", "time"],
];

const PURE = ["authority", "policy"];
/** All that a pure folder may import from outside its layer. */
const FREE_OF_IO = /^(zod|picomatch|jose|@marcbachmann\/cel-js|node:(crypto|vm)|input|text|config\/cipher\.ts)($|\/)/;

/** Static imports and re-exports (of types too), imports for effect, and `import()`. */
const IMPORT =
  /^(?:import|export)\b[^;"'`=(]*?\bfrom\s*["']([^"']+)["']|^import\s*["']([^"']+)["']|\bimport\(\s*["']([^"']+)["']/gm;

const root = process.argv[2] ?? "src";
/** For each folder, the others that it imports. */
const uses = new Map();
const faults = readdirSync(root, { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => /\.tsx?$/.test(file) && !file.startsWith("db/generated/"))
  .flatMap((file) => faultsOf(file).map((fault) => `${root}/${file}: ${fault}`));
faults.push(...circles());

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;

function faultsOf(file) {
  if (depthOf(file) < 0) return ["is in no layer. Add its folder to scripts/check-layers.mjs."];
  return [...readFileSync(join(root, file), "utf8").matchAll(IMPORT)].flatMap((match) => {
    const specifier = match[1] ?? match[2] ?? match[3];
    const local = specifier.startsWith(".");
    const target = local ? posix.join(posix.dirname(file), specifier) : specifier;
    if (local && folderOf(target) !== folderOf(file))
      uses.set(folderOf(file), new Set(uses.get(folderOf(file))).add(folderOf(target)));
    if (local && depthOf(target) < depthOf(file)) return [`imports ${target}, which is above its layer.`];
    const impure = !(local && PURE.includes(folderOf(target))) && !FREE_OF_IO.test(target);
    return PURE.includes(folderOf(file)) && impure ? [`must stay free of I/O, but imports ${target}.`] : [];
  });
}

function circles() {
  const found = [];
  const done = new Set();
  function walk(path) {
    for (const next of uses.get(path.at(-1)) ?? []) {
      if (path.includes(next)) found.push([...path.slice(path.indexOf(next)), next].join(" → "));
      else if (!done.has(next)) walk([...path, next]);
    }
    done.add(path.at(-1));
  }
  for (const folder of uses.keys()) if (!done.has(folder)) walk([folder]);
  return found.map((circle) => `These folders import each other: ${circle}.`);
}

function folderOf(path) {
  return path.split("/")[0];
}

function depthOf(path) {
  return LAYERS.findIndex((layer) => layer.includes(folderOf(path)));
}
