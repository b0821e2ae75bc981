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
  /** Waits until they have been sent these words once more than before, and gives the new messages as JSON. */
  told?: (words: string) => Promise<string>;
  /** Waits for a new card to approve, confirm or erase, and gives the tap that does. A peer has none, and no previews. */
  card?: () => Promise<() => unknown>;
  upload?: (file: { name: string; data: Buffer }) => Say;
  /** A new group or thread, in which a colleague has said these things. `say` mentions Deputy there. */
  group?: (earlier: string[]) => Promise<{ say: Say; address: object }>;
}

const AGREES = /^(Approve|Confirm|Erase)/;

/** The two waits, over the messages that a person has been sent. */
function reading<Message extends { id: unknown }>(messages: Message[], labelOf: (one: Message) => string | undefined) {
  const tapped = new Set<unknown>();
  return {
    told: (words: string) => {
      const from = messages.length;
      return until(() => [JSON.stringify(messages.slice(from))].find((sent) => sent.includes(words)), 60_000, 2);
    },
    nextCard: async () => {
      const isNew = (one: Message) => AGREES.test(labelOf(one) ?? "") && !tapped.has(one.id);
      const card = await until(() => messages.findLast(isNew), 60_000, 2);
      tapped.add(card.id);
      return card;
    },
  };
}

export function telegramUser(install: Install): User {
  const { telegram } = install;
  const { told, nextCard } = reading(telegram.messages, ({ buttons }) => buttons[0]?.label);
  return {
    say: onTelegram(install, OWNER),
    told,
    card: () => nextCard().then((card) => () => telegram.taps(OWNER, card, AGREES)),
    upload: (document) => (caption) => telegram.sends(OWNER, { document }, { caption }),
    async group(earlier) {
      const chat = -install.dialogue.compose().id;
      for (const text of earlier) telegram.says(1, text, { chat });
      await until(() => telegram.updates.pending.length === 0, 60_000);
      return {
        say: (text) => telegram.says(OWNER, `@${telegram.bot.username} ${text}`, { chat }),
        address: { channel: "telegram", chat: String(chat) },
      };
    },
  };
}

export async function slackUser({ api, dialogue }: Install, slack: FakeSlack): Promise<User> {
  await api("PATCH", "/api/people/boss", { slackId: `${slack.team}:UBOSS` });
  await api("POST", "/api/people", { id: "ann", name: "Ann", role: "member", slackId: `${slack.team}:UANN` });
  watch(slack.calls, ({ params }) => dialogue.delivered(Object.values(params).join()));
  const { told, nextCard } = reading(slack.messages, ({ buttons }) => buttons[0]?.label);
  return {
    say: (text) => (text.startsWith("/") ? slack.commands("UBOSS", text) : slack.says("UBOSS", text)),
    told,
    card: () => nextCard().then((card) => () => slack.taps("UBOSS", card, AGREES)),
    upload: (file) => (text) => slack.sends("UBOSS", file, { text }),
    async group(earlier) {
      const chat = `C${dialogue.compose().id}`;
      const thread = slack.record("UANN", "About the release.", { chat }).ts;
      await Promise.all(earlier.map((text) => slack.says("UANN", text, { chat, thread }).done));
      return {
        say: (text) => slack.says("UBOSS", text, { chat, thread, mention: true }),
        address: { channel: "slack", chat },
      };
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

  const firstButton = ({ content }: ChatMessage) =>
    content.kind === "card" ? content.card.buttons?.[0]?.[0] : undefined;
  const { told, nextCard } = reading(messages, (message) => firstButton(message)?.label);
  return {
    say: (text) => post("messages", { text }),
    told,
    card: () =>
      nextCard().then((card) => () => post("taps", { messageId: card.id, action: firstButton(card)?.action })),
    upload:
      ({ name, data }) =>
      (text) =>
        post("messages", { text, file: { name, base64: data.toString("base64") } }),
  };
}

/** `peer:bench`, which gives each message to griffin as a task of its own. */
export async function mcpUser({ url, dialogue }: Install, token: string): Promise<User> {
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
