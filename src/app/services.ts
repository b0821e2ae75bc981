import { seedGriffin } from "../agents/personal.ts";
import { checkSecret } from "../audit/secret.ts";
import { createTokens } from "../authority/token.ts";
import { messengersIn } from "../channels/list.ts";
import { ownChannels } from "../channels/terminal/channel.ts";
import type { Messenger } from "../chat/messenger.ts";
import { createMessageReader } from "../chat/reading/message.ts";
import type { Services } from "../chat/services.ts";
import { createCipher, deriveKey } from "../config/cipher.ts";
import type { Config } from "../config/environment.ts";
import type { Log } from "../config/log.ts";
import { openConnections } from "../connections/connections.ts";
import { type Listener, openSignals } from "../db/listener.ts";
import { openDatabase } from "../db/open.ts";
import { createStore } from "../db/store.ts";
import { DECISIONS } from "../decisions/choose.ts";
import { reportJob } from "../jobs/report.ts";
import { createModels, type LoadableModels } from "../models/models.ts";
import { createTranscriber } from "../models/transcribe.ts";
import { reportTriage } from "../ops/report.ts";
import { keepProgress, type ProgressSoFar } from "../outbox/so-far.ts";
import { TOOL_CALL, TOOL_SEARCH } from "../policy/check.ts";
import { openWakeups, type Wakeups } from "../queue/wakeups.ts";
import type { Tool } from "../runs/tools/tool.ts";
import { BUILT_IN_TOOLS, builtInsFor } from "../tools/list.ts";

export interface OpenServices extends Services {
  signals: Listener;
  models: LoadableModels;
  wakeups: Wakeups;
  progressSoFar: ProgressSoFar;
  /** The port that HTTP is served on, for when `DEPUTY_PORT` left the choice to the system. */
  listening: { port: number };
  close(): Promise<void>;
}

/** Connects to everything and starts nothing, which is all that a one-off command needs. */
export async function openServices(config: Config, log: Log, now = (): Date => new Date()): Promise<OpenServices> {
  const closers: (() => Promise<void>)[] = [];
  async function close(): Promise<void> {
    for (const closer of closers.splice(0).reverse()) await closer();
  }
  async function opened<T extends { close(): Promise<void> }>(opening: T | Promise<T>): Promise<T> {
    const resource = await opening;
    closers.push(() => resource.close());
    return resource;
  }

  try {
    const { url, db, hot } = await opened(openDatabase(config, log));
    // Before signals open, since from then on this process counts as running on the database.
    await checkSecret(
      createStore(db, now, () => {}),
      config,
    );
    const signals = await opened(openSignals(url, log));
    const wakeups = await opened(openWakeups({ databaseUrl: url, redisUrl: config.REDIS_URL }, log));
    const store = createStore(
      db,
      now,
      (announcement) =>
        announcement.topic === "wake"
          ? wakeups.wake(announcement.sessionId, announcement.delayMs)
          : signals.publish(announcement),
      hot,
    );
    const builtIns = BUILT_IN_TOOLS.map(({ name }) => name);
    const reserved = new Set([...builtIns, TOOL_SEARCH, TOOL_CALL]);
    const listening = { port: config.DEPUTY_PORT };
    const ownUrl = (): string => config.DEPUTY_PUBLIC_URL ?? `http://127.0.0.1:${listening.port}`;
    const connections = await opened(
      openConnections({ store, cipher: createCipher(config.DEPUTY_SECRET), log, reserved, ownUrl }),
    );
    await store.statement((tx) => seedGriffin(tx, builtIns));
    const adapters = await Promise.all(messengersIn(config).map((kind) => kind.open(config, log)));
    const messengers = new Map(adapters.map((messenger) => [messenger.name, messenger]));
    const channels = new Map<string, Pick<Messenger, "download">>([...messengers, ...ownChannels(db)]);

    const tools = builtInsFor(config).map(
      (tool): Tool => ({ ...tool, run: (args, context) => tool.run(args, context, services) }),
    );
    const services: OpenServices = {
      config,
      log,
      store,
      signals,
      wakeups,
      progressSoFar: keepProgress(signals),
      connections,
      listening,
      ownUrl,
      builtIns,
      close,
      messengers,
      readMessage: createMessageReader({ store, log, channels, transcribe: createTranscriber(config) }),
      tokens: createTokens(deriveKey(config.DEPUTY_SECRET, "run tokens")),
      models: createModels(config, log),
      toolbox: {
        list: async (revision, logins) => [...tools, ...(await connections.list(revision, logins))],
        outline: async (db) => [...tools, ...(await connections.outline(db))],
      },
      decisions: DECISIONS,
      reporters: { job: reportJob, ops: reportTriage },
    };
    return services;
  } catch (error) {
    await close();
    throw error;
  }
}
