// The Telegram adapter by itself, between the stand-in and an intake that only records.
import type { TestContext } from "vitest";
import type { TelegramConfig } from "../../src/channels/telegram/client.ts";
import { createTelegram } from "../../src/channels/telegram/telegram.ts";
import type { Inbound, Intake } from "../../src/chat/messenger.ts";
import { createLog } from "../../src/config/log.ts";
import type { Address, Sent } from "../../src/outbox/channel.ts";
import { startTelegram } from "./telegram.ts";
import { until } from "./until.ts";

export const BASE_CONFIG = { DEPUTY_SECRET: "a secret for tests only", TELEGRAM_RICH_MESSAGES: true };

export const chat = (id: number, thread?: string): Address => ({ channel: "telegram", chat: String(id), thread });

export async function all(pieces: AsyncIterable<Sent> | undefined): Promise<Sent[]> {
  const sent: Sent[] = [];
  for await (const piece of pieces ?? []) sent.push(piece);
  return sent;
}

export async function startAdapter({ onTestFinished }: TestContext, config: Partial<TelegramConfig> = {}) {
  const telegram = await startTelegram();
  const logs: string[] = [];
  const log = createLog("debug", { write: (line) => logs.push(line) });
  const adapter = createTelegram({ ...BASE_CONFIG, ...telegram.env, ...config }, log);
  /** What was committed, once for each key. */
  const accepted: Inbound[] = [];
  const stops: (() => Promise<void>)[] = [];
  onTestFinished(async () => {
    await Promise.all(stops.map((stop) => stop()));
    await telegram.close();
  });

  /** `before` runs ahead of each commit, and may delay it or throw. */
  const intake = (before?: (inbound: Inbound) => unknown): Intake => ({
    async accept(inbound) {
      await before?.(inbound);
      if (!accepted.some(({ key }) => key === inbound.key)) accepted.push(inbound);
      return inbound.kind === "tap" ? { toast: `Got ${inbound.action}` } : {};
    },
    home: async () => ({ lines: [] }),
    menu: [
      { name: "help", summary: "What I can do", ownersOnly: false },
      { name: "invite", summary: "Invite someone", ownersOnly: true },
    ],
  });

  return {
    telegram,
    adapter,
    logs,
    accepted,
    intake,
    texts: () => accepted.flatMap((inbound) => (inbound.kind === "message" ? [inbound.said.text] : [])),
    /** Waits until the bot has confirmed every update. */
    drained: () => until(() => telegram.updates.pending.length === 0),
    /** Starts receiving, and returns the way to stop. */
    receive: (before?: (inbound: Inbound) => unknown): (() => Promise<void>) => {
      const running = new AbortController();
      const done = adapter.receive(intake(before), running.signal);
      const stop = (): Promise<void> => {
        running.abort();
        return done;
      };
      stops.push(stop);
      return stop;
    },
  };
}
