import { type Role, startDeputy } from "../../app/deputy.ts";
import { loadConfig } from "../../config/load.ts";
import { createLog } from "../../config/log.ts";
import { inviteOwner } from "../invitation.ts";
import { missingSettings } from "../missing.ts";
import { readableLines } from "../readable-log.ts";
import { askedToStop } from "../signals.ts";

export async function start({ role = "all" }: { role?: Role }): Promise<void> {
  const config = loadConfig(process.env, process.cwd());
  const log = createLog(config.DEPUTY_LOG_LEVEL, process.stdout.isTTY ? readableLines(process.stdout) : undefined);
  // Postgres holds the truth and the sweeps find what was dropped, so one stray failure need not end everyone's work.
  process.on("unhandledRejection", (error) => log.error({ error }, "unexpected_rejection"));

  const stopping = askedToStop();
  const deputy = await startDeputy(config, log, { role });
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
  // An SDK's idle socket or a retry's timer would otherwise keep the process.
  process.exit(0);
}
