// Shows that the tests can fail: plants each fault of test/planted/faults.mjs in a copy of the checkout, and runs its test.
// Words after the command choose the faults whose description has any of them.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { createVitest } from "vitest/node";
import { FAULTS } from "../test/planted/faults.mjs";

const checkout = fileURLToPath(new URL("..", import.meta.url));
const words = process.argv.slice(2);
const chosen = FAULTS.filter(({ what }) => words.length === 0 || words.some((word) => what.includes(word)));
if (chosen.length === 0) throw new Error("No fault's description has those words.");

const copy = realpathSync(mkdtempSync(join(tmpdir(), "deputy-planted-")));
process.on("exit", () => rmSync(copy, { recursive: true, force: true }));
const filter = (path) => !["node_modules", ".git", ".env"].includes(relative(checkout, path));
cpSync(checkout, copy, { recursive: true, filter });
symlinkSync(join(checkout, "node_modules"), join(copy, "node_modules"), "junction");
process.chdir(copy);

// One instance for all, so that Postgres starts once and only a changed file is compiled again.
const vitest = await createVitest("test", { root: copy, watch: false, cache: false, reporters: [{}] });
await vitest.standalone();

const unplanted = await runTests(chosen);
let caught = 0;
for (const fault of chosen) {
  const trouble = await tryFault(fault).catch((error) => `the test did not run.\n${error.message}`);
  if (!trouble) caught++;
  console.log(trouble ? `FAILED  ${fault.what}: ${trouble}` : `caught  ${fault.what} (${fault.test[0]})`);
}
await vitest.close();
console.log(`\n${caught} of ${chosen.length} faults were caught, in ${Math.round(process.uptime())} seconds.`);
process.exit(caught === chosen.length ? 0 : 1);

/** Gives what is wrong, unless the test passes without the fault and fails with it, for the expected reason. */
async function tryFault(fault) {
  const {
    plant: [name, before, after],
    says,
    spawns,
  } = fault;
  const file = join(copy, "src", name);
  const sound = readFileSync(file, "utf8");
  const parts = sound.split(before);
  if (parts.length !== 2) return `it no longer applies, since src/${name} has ${parts.length - 1} of ${before}`;
  const without = failuresIn(unplanted, fault);
  if (without.length > 0) return `the test fails without it.\n${without.join("\n")}`;

  function write(source) {
    writeFileSync(file, source);
    vitest.invalidateFile(file);
    if (spawns) execFileSync(process.execPath, ["scripts/build.mjs"]);
  }
  try {
    write(parts.join(after));
    const failures = failuresIn(await runTests([fault]), fault);
    if (failures.length === 0) return "it survived.";
    return failures.some((failure) => failure.includes(says))
      ? undefined
      : `the test fails, but does not say ${JSON.stringify(says)}.\n${failures.join("\n")}`;
  } finally {
    write(sound);
  }
}

/** Gives each file, with why it could not be loaded or how each of its tests failed. */
async function runTests(faults) {
  const files = [...new Set(faults.map(({ test: [file] }) => join(copy, "test", file)))];
  vitest.setGlobalTestNamePattern(faults.map(({ test: [, name] }) => name).join("|"));
  const { testModules } = await vitest.runTestSpecifications(
    files.map((file) => vitest.getRootProject().createSpecification(file)),
  );
  const messages = (errors = []) => errors.map(({ message }) => message);
  return testModules.map((module) => ({
    path: module.moduleId,
    errors: messages(module.errors()),
    tests: [...module.children.allTests()]
      .filter((test) => test.result().state !== "skipped")
      .map((test) => ({ name: test.fullName, failures: messages(test.result().errors) })),
  }));
}

/** Throws if the fault's test did not run, as when a file does not compile. */
function failuresIn(modules, { test: [file, name] }) {
  const module = modules.find(({ path }) => path === join(copy, "test", file));
  const tests = module?.tests.filter((test) => test.name.includes(name)) ?? [];
  if (tests.length === 0) throw new Error(module?.errors[0] ?? `test/${file} has no test named "${name}".`);
  return tests.flatMap(({ failures }) => failures);
}
