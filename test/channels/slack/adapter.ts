import { onTestFinished } from "vitest";
import { createSlack } from "../../../src/channels/slack/slack.ts";
import type { Inbound, Intake } from "../../../src/chat/messenger.ts";
import { createLog } from "../../../src/config/log.ts";
import type { Address } from "../../../src/outbox/channel.ts";
import { serve } from "../../support/serve.ts";
import { type FakeSlack, startSlack } from "../../support/slack.ts";

export const ANN = "T0TEAM:UANN";
export const DM: Address = { channel: "slack", chat: ANN };
export const THREAD = { channel: "slack", chat: "C1", thread: "1700000000.000001" };

export const answer = (markdown: string) => ({ kind: "answer", markdown }) as const;

export async function all<T>(items: AsyncIterable<T> | undefined, into: T[] = []): Promise<T[]> {
  for await (const item of items ?? []) into.push(item);
  return into;
}

/** The adapter and a stand-in, for one test. */
export async function connected(options?: Parameters<typeof startSlack>[0]) {
  const slack = await startSlack(options);
  onTestFinished(() => slack.close());
  const logged: string[] = [];
  const messenger = createSlack(slack.env, createLog("debug", { write: (line) => logged.push(line) }));
  return { slack, messenger, logged };
}

/** The same, receiving into an intake that records what it is given. */
export async function receiving(mode: "socket" | "http" = "socket", prepare?: (slack: FakeSlack) => void) {
  const { slack, messenger, logged } = await connected({ mode, ackTimeoutMs: 1000 });
  prepare?.(slack);
  const got: Inbound[] = [];
  const intake: Intake = {
    menu: [],
    accept: async (inbound) => {
      got.push(inbound);
      return {};
    },
    home: async (_, from) => ({
      title: "My area",
      lines: [from.userId],
      buttons: [[{ label: "Undo", action: "undo:1" }]],
    }),
  };
  const gateway = await serve(async (req, res, body) => {
    const request = new Request(`http://localhost${req.url}`, {
      method: "POST",
      body,
      headers: req.headers as Record<string, string>,
    });
    const response = await messenger.webhook?.handle(request, intake);
    res.writeHead(response?.status ?? 404).end(await response?.text());
  });
  slack.deliverTo(gateway.url);
  const stop = new AbortController();
  const stopped = messenger.receive(intake, stop.signal);
  onTestFinished(async () => {
    stop.abort();
    await Promise.all([stopped, gateway.close()]);
  });
  return { slack, messenger, logged, intake, got, stop, stopped, url: `${gateway.url}/slack/events` };
}
