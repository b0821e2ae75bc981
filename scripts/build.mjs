// Generates the Prisma client and bundles src/, console included, into dist/. Each step is skipped while its inputs are unchanged.
// With `--check` it builds nothing, and fails if a step is due.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

step("src/db/generated", ["prisma/schema.prisma"], () =>
  // Generating never runs the schema engine, but Prisma downloads it unless this names a file that exists.
  run("prisma", "prisma", ["generate", "--no-hints"], {
    PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
    CHECKPOINT_DISABLE: "1",
  }),
);

if (!process.argv.includes("--client-only")) {
  step("dist", ["src", "tsconfig.json", "package.json", "package-lock.json", "scripts"], () => {
    rmSync("dist", { recursive: true, force: true });
    node("Bundling", ["scripts/bundle.mjs"]);
    if (existsSync("dist/cli/main.js")) chmodSync("dist/cli/main.js", 0o755);
  });
}

// Some tests load one module in a process of its own. Types are the business of `npm run check`.
if (process.argv.includes("--modules"))
  step("build", ["src", "tsconfig.json"], () => run("typescript", "tsc", ["--noCheck"]));

function step(output, inputs, make) {
  const stamp = join(output, ".inputs");
  const hash = createHash("sha256");
  for (const file of inputs.flatMap(filesUnder)) hash.update(file).update(readFileSync(file));
  const digest = hash.digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  if (process.argv.includes("--check")) process.exit(1);
  make();
  writeFileSync(stamp, digest);
}

function filesUnder(path) {
  return statSync(path).isDirectory() ? readdirSync(path).flatMap((name) => filesUnder(join(path, name))) : [path];
}

function run(name, command, args, env) {
  const root = join("node_modules", name);
  const { bin } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  node(command, [join(root, bin[command]), ...args], env);
}

/** Quiet unless it fails, since `npm pack` prints its result on standard output. */
function node(command, args, env = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    env: { ...process.env, ...env },
    encoding: "utf8",
  });
  if (status === 0) return;
  console.error(`${command} failed:\n${stdout}${stderr}`);
  process.exit(1);
}
