import { messengersIn } from "../../channels/list.ts";
import type { Config } from "../../config/environment.ts";
import { describeAddress } from "../../db/address.ts";
import { checkDisk, type Disk } from "../../db/disk.ts";
import { type Finding, fault, ok, warning } from "../doctor/finding.ts";
import { examineInstall } from "../doctor/install.ts";
import { examineMessenger } from "../doctor/messenger.ts";
import { examineModels } from "../doctor/model.ts";
import { describe } from "../doctor/report.ts";
import { examineSearch } from "../doctor/search.ts";
import { hasMessenger, NO_MESSENGER } from "../missing.ts";
import { readConfig } from "../open.ts";
import { counted } from "../print.ts";
import { findRunning, type Running } from "../running.ts";

const SLOW_CHECK = "Trying each model with tools and a long prompt. A local one may take minutes.";

export async function doctor(): Promise<void> {
  const config = readConfig();
  const [running, ownDisk] = await Promise.all([findRunning(config), checkDisk(config, new Date())]);
  const disk = running && ownDisk === "ok" ? running.disk : ownDisk;
  const [messengers, install, search] = await Promise.all([
    Promise.all(messengersIn(config).map((kind) => examineMessenger(kind, config))),
    // Without room, Postgres may not start, and whatever else fails would only mislead.
    disk === "full" ? undefined : examineInstall(config),
    examineSearch(config),
  ]);
  const quick = [
    ...(hasMessenger(config) ? [] : [warning(NO_MESSENGER)]),
    ...messengers.flat(),
    ...examineDisk(config, disk),
    ...(install?.findings ?? []),
    ...search,
    ...examineRunning(config, running),
  ];
  for (const finding of quick) console.log(describe(finding));
  if (process.stderr.isTTY) console.error(SLOW_CHECK);
  const models = await examineModels(config, install?.workload);
  for (const finding of models) console.log(describe(finding));

  const findings = [...quick, ...models];
  const count = (wanted: Finding["level"]): number => findings.filter(({ level }) => level === wanted).length;
  console.log(`\n${counted(count("fault"), "fault")}, ${counted(count("warning"), "warning")}.`);
  if (count("fault") > 0) process.exitCode = 1;
}

function examineDisk({ DATABASE_URL, DEPUTY_HOME }: Config, disk: Disk): Finding[] {
  if (disk === "ok") return [];
  const name = `The disk ${DATABASE_URL ? `of Postgres at ${describeAddress(DATABASE_URL)}` : `that holds ${DEPUTY_HOME}`}`;
  const fix = "Free some space on it, or enlarge it.";
  if (disk === "low") return [warning(`${name} is nearly full.`, fix)];
  return [fault(`${name} is full, so nothing can be saved.`, `${fix} A running Deputy then carries on by itself.`)];
}

/** Only the process that receives can know of some faults, such as a second program polling the same bot. */
function examineRunning(config: Config, running: Running | undefined): Finding[] {
  if (!running) return [warning(`No Deputy answers on port ${config.DEPUTY_PORT}.`, "Run deputy start.")];
  const found = ok(`Deputy is running at ${running.url}.`);
  // A messenger cannot save what it receives then, which is no fault of its own.
  if (running.disk === "full") return [found];
  if (running.database !== "ok") return [found, fault("It cannot reach its database.", "Its log says why.")];
  const faults = Object.entries(running.messengers).filter(([, state]) => state !== "ok");
  return [found, ...faults.map(([name, state]) => fault(`${name}: ${state}`))];
}
