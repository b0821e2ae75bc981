import { EventEmitter } from "node:events";
import type { Log } from "../config/log.ts";
import { hangUp } from "./connection.ts";
import { Leadership, type LeadingWork } from "./leadership.ts";
import { noticeReader } from "./notices.ts";
import { openSignalConnection, type SignalConnection } from "./signal-connection.ts";
import type { Signal, Signals } from "./signals.ts";

export interface Listener extends Signals {
  /**
   * Runs `work` whenever this process is the one that leads, and aborts its signal when it no longer is.
   * Work that throws gives up the lead and competes again. Call it once.
   */
  lead(work: LeadingWork): void;
  /** Waits for the leading work to end, and sends the signals that are left. */
  close(): Promise<void>;
}

const PING_MS = 1000;
/** Between bids for the lead, and between attempts to reconnect. */
const RETRY_MS = 250;

/** Signals and the lead, on one connection that reconnects by itself. */
export async function openSignals(url: string, log: Log): Promise<Listener> {
  const listeners = new EventEmitter().setMaxListeners(0);
  const outgoing: Signal[] = [];
  let leadership: Leadership | undefined;
  let connection: SignalConnection | undefined;
  let dueAt = 0;
  let closed = false;
  let rouse = (): void => {};

  async function connect(): Promise<void> {
    const read = noticeReader();
    let opened: SignalConnection | undefined;
    const hear = guarded((payload: string) => {
      for (const signal of read(payload)) listeners.emit(signal.topic, signal);
    });
    opened = await openSignalConnection(url, hear, (error) => drop(opened, error));
    connection = opened;
  }

  function reconnected(): void {
    log.info("signals_reconnected");
    leadership?.reconnected();
  }

  function drop(broken: SignalConnection | undefined, error: unknown): void {
    if (!broken || broken !== connection) return;
    log.warn({ error }, "signals_connection_lost");
    connection = undefined;
    outgoing.length = 0;
    leadership?.lose();
    void hangUp(broken.client);
    rouse();
  }

  function guarded<T>(listener: (value: T) => void): (value: T) => void {
    return (value) => {
      try {
        listener(value);
      } catch (error) {
        log.error({ error }, "signal_failed");
      }
    };
  }

  /** Does the next thing that the connection has to do. Signals published meanwhile make up the next batch. */
  async function step(): Promise<void> {
    const current = connection;
    if (!current) {
      await rest(RETRY_MS);
      // The loss was logged, and a failed attempt adds nothing to it.
      if (!closed) await connect().then(reconnected, () => {});
      return;
    }
    try {
      if (performance.now() >= dueAt) {
        dueAt = performance.now() + (leadership?.waiting ? RETRY_MS : PING_MS);
        await leadership?.compete(current.client);
        await current.ping();
      }
      if (outgoing.length > 0) await current.send(outgoing.splice(0));
      else if (!closed && connection) await rest(dueAt - performance.now());
    } catch (error) {
      drop(current, error);
    }
  }

  function rest(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.max(0, Math.ceil(ms)));
      rouse = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  async function run(): Promise<void> {
    while (!closed || outgoing.length > 0) await step();
    if (connection) await hangUp(connection.client);
  }

  await connect();
  const running = run();

  return {
    publish(signal) {
      // Queued first, so that a signal which a listener publishes in turn keeps its place behind this one.
      if (connection?.hasCompany && !closed) {
        outgoing.push(signal);
        rouse();
      }
      listeners.emit(signal.topic, signal);
    },
    on(topic, listener) {
      const safe = guarded(listener);
      listeners.on(topic, safe);
      return () => listeners.off(topic, safe);
    },
    isConnected: () => connection !== undefined,
    lead(work) {
      leadership = new Leadership(work, log);
      dueAt = 0;
      rouse();
    },
    async close() {
      await leadership?.retire();
      closed = true;
      rouse();
      await running;
    },
  };
}
