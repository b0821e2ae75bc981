import { setMaxListeners } from "node:events";
import { sealAudit } from "../audit/seal.ts";
import { ownChannels } from "../channels/terminal/channel.ts";
import { createIntake } from "../chat/intake.ts";
import type { Config } from "../config/environment.ts";
import type { Log } from "../config/log.ts";
import type { Channel } from "../outbox/channel.ts";
import { deliver } from "../outbox/deliver.ts";
import { endRestoredWork } from "../retention/after-restore.ts";
import { startWorker } from "../runs/worker.ts";
import { startHttp, startWorkerHttp } from "./server.ts";
import { type OpenServices, openServices } from "./services.ts";
import { keepSweeping } from "./sweeps.ts";

const DRAIN_MS = 15_000;

/** A gateway talks to people. A worker runs agents. They share nothing but the database and the queue. */
export type Role = "all" | "gateway" | "worker";

export interface Deputy {
  services: OpenServices;
  /** Where it serves HTTP. A worker serves none unless it has `DEPUTY_WORKER_PORT`. */
  url: string | undefined;
  /** Stops taking work, lets running turns finish for a while, and leaves the rest for the next start. */
  stop(drainMs?: number): Promise<void>;
}

export async function startDeputy(
  config: Config,
  log: Log,
  options: { role?: Role; now?: () => Date } = {},
): Promise<Deputy> {
  const { role = "all", now } = options;
  const services = await openServices(config, log, now);
  async function giveUp(error: unknown): Promise<never> {
    await services.close();
    throw error;
  }
  for (const ended of await endRestoredWork(services).catch(giveUp)) log.warn({ ended }, "restored_work_ended");
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const loops: Promise<unknown>[] = [];
  const intake = createIntake(services);
  const serve = role === "worker" ? startWorkerHttp : startHttp;
  const http = await serve(services, intake).catch(giveUp);

  if (role !== "worker") {
    services.listening.port ||= Number(http && new URL(http.url).port);
    const messengers = [...services.messengers.values()];
    loops.push(
      ...messengers
        .filter(({ exclusive }) => !exclusive)
        .map((messenger) => messenger.receive(intake, stopping.signal)),
    );
    services.signals.lead(async (term) => {
      setMaxListeners(0, term.signal);
      const receiving = AbortSignal.any([term.signal, stopping.signal]);
      await Promise.all([
        deliver(
          {
            ...services,
            channels: new Map<string, Channel>([...services.messengers, ...ownChannels(services.store.db)]),
          },
          term,
        ),
        ...messengers.filter(({ exclusive }) => exclusive).map((messenger) => messenger.receive(intake, receiving)),
      ]);
    });
  }

  const worker = role === "gateway" ? undefined : startWorker(services, services.wakeups);
  if (worker) loops.push(keepSweeping(services, stopping.signal), services.models.warmUp());

  return {
    services,
    url: http?.url,
    async stop(drainMs = DRAIN_MS) {
      stopping.abort();
      // Delivery goes on until the end, so that the answers of draining turns still go out.
      await Promise.all([worker?.drain(drainMs), http?.close(), ...loops]);
      await sealAudit(services.store, config.DEPUTY_SECRET).catch((error: unknown) =>
        log.warn({ error }, "audit_not_sealed"),
      );
      await services.close();
    },
  };
}
