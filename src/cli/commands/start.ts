import { setFlagsFromString } from "node:v8";
import { type Role, startDeputy } from "../../app/deputy.ts";
import { createLog } from "../../config/log.ts";
import { keepHeapSmall } from "../../config/memory.ts";
import { inviteOwner } from "../invitation.ts";
import { isUnconfigured, missingSettings } from "../missing.ts";
import { explainLostDatabase, readConfig } from "../open.ts";
import { readableLines } from "../readable-log.ts";
import { askedToStop } from "../signals.ts";

export async function start({ role = "all" }: { role?: Role }): Promise<void> {
  if (process.stdin.isTTY && process.stdout.isTTY && role === "all" && isUnconfigured(readConfig())) {
    const { welcome } = await import("../init/welcome.ts");
    if (!(await welcome())) return;
  }
  // Prisma's query compiler is WebAssembly and runs once for each shape of query. Optimising it would only cost memory.
  setFlagsFromString("--no-wasm-dynamic-tiering");
  setFlagsFromString("--no-wasm-tier-up");
  keepHeapSmall();
  const config = readConfig();
  const log = createLog(config.DEPUTY_LOG_LEVEL, process.stdout.isTTY ? readableLines : undefined);
  // Postgres holds the truth and the sweeps find what was dropped, so one stray failure need not end everyone's work.
  process.on("unhandledRejection", (error) => log.error({ error }, "unexpected_rejection"));

  const stopping = askedToStop();
  const deputy = await explainLostDatabase(config, startDeputy(config, log, { role }));
  log.info({ role, url: deputy.url, home: config.DEPUTY_HOME }, "started");
  for (const fix of missingSettings(config)) log.warn({ fix }, "not_configured");
  if (role !== "worker") {
    inviteOwner(deputy.services, (invitation) => log.warn(invitation, "owner_invitation")).catch((error: unknown) =>
      log.warn({ error }, "owner_invitation_failed"),
    );
  }

  log.info({ signal: await stopping }, "stopping");
  await deputy.stop();
  log.info("stopped");
}
