// Someone at the far end of each channel. All but the MCP peer are the owner.
import { randomUUID } from "node:crypto";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { ChatEvent, type ChatMessage, type OwnChannel } from "../../src/channels/terminal/wire.ts";
import { TaskState } from "../../src/peers/state.ts";
import { afterTest } from "../../test/support/database.ts";
import type { FakeSlack } from "../../test/support/slack.ts";
import { until } from "../../test/support/until.ts";
import { watch } from "./bot.ts";
import { API_TOKEN, type Install, OWNER } from "./install.ts";
import { onTelegram, type Say } from "./measure.ts";

export interface User {
  say: Say;
  /** Waits for the approval card that holds this text, and gives the tap on Approve. A peer has none, and no previews. */
  card?: (text: string) => Promise<() => unknown>;
}

export function telegramUser(install: Install): User {
  const { telegram } = install;
  return {
    say: onTelegram(install, OWNER),
    async card(text) {
      const card = await telegram.sees(OWNER, text);
      return () => telegram.taps(OWNER, card, "Approve");
    },
  };
}

export async function slackUser({ api, dialogue }: Install, slack: FakeSlack): Promise<User> {
  await api("PATCH", "/api/people/boss", { slackId: `${slack.team}:UBOSS` });
  watch(slack.calls, ({ params }) => dialogue.delivered(Object.values(params).join()));
  return {
    say: (text) => slack.says("UBOSS", text),
    async card(text) {
      const card = await slack.sees("UBOSS", text);
      return () => slack.taps("UBOSS", card, "Approve");
    },
  };
}

export async function ownChatUser({ api, url, dialogue }: Install, channel: OwnChannel): Promise<User> {
  const post = (path: string, body: object) =>
    api("POST", `/api/chat/${channel}/${path}`, { ...body, key: randomUUID() });
  const messages: ChatMessage[] = [];
  const leaving = new AbortController();
  afterTest(() => leaving.abort());

  async function follow(cursor: string): Promise<void> {
    const init = { headers: { authorization: `Bearer ${API_TOKEN}` }, signal: leaving.signal };
    const { body } = await fetch(`${url()}/api/chat/${channel}/events?after=${cursor}`, init);
    const frames = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    for await (const { data, id } of frames ?? []) {
      const event = ChatEvent.parse(JSON.parse(data));
      cursor = id ?? cursor;
      if (event.type === "text") dialogue.previewed(event.delta);
      if (event.type !== "message") continue;
      messages.push(event.message);
      dialogue.delivered(data);
    }
    return follow(cursor);
  }
  void follow("0").catch((error: unknown) => leaving.signal.aborted || Promise.reject(error));

  return {
    say: (text) => post("messages", { text }),
    async card(text) {
      const { id, content } = await until(() => messages.findLast((one) => JSON.stringify(one).includes(text)));
      const action = content.kind === "card" && content.card.buttons?.[0]?.[0]?.action;
      return () => post("taps", { messageId: id, action });
    },
  };
}

/** `peer:bench`, which gives each message to griffin as a task of its own. */
export async function mcpUser({ api, url, dialogue }: Install): Promise<User> {
  const { token } = await api("POST", "/api/peers", { user: "bench" });
  const client = new Client({ name: "bench", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url()), { requestInit }));
  afterTest(() => client.close());
  const use = async (name: string, args: Record<string, unknown>) =>
    TaskState.parse((await client.callTool({ name, arguments: args })).structuredContent);
  return {
    async say(message) {
      let task = await use("send", { message, agent: "griffin" });
      while (task.status === "working") task = await use("wait", { taskId: task.taskId });
      dialogue.delivered(task.answer ?? "");
    },
  };
}
