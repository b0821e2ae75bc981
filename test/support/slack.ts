import { randomUUID } from "node:crypto";
import { serve } from "./serve.ts";
import { Courier, type Delivery, SIGNING_SECRET } from "./slack-delivery.ts";
import { APP_TOKEN, ApiServer, BOT_TOKEN, type Failure, manifest } from "./slack-server.ts";
import { BOT, channelOf, FakeWorkspace, type Heard, type SlackMessage, TEAM } from "./slack-workspace.ts";
import { until } from "./until.ts";

export type { SlackMessage };
export type FakeSlack = Awaited<ReturnType<typeof startSlack>>;

export interface SayOptions {
  /** A channel such as "C1". The user's direct conversation unless given. */
  chat?: string;
  thread?: string;
  /** Begins the text with a mention of the bot. */
  mention?: boolean;
  /** More fields for the event, in Slack's own form. */
  event?: object;
}

export interface Upload {
  name: string;
  data: Uint8Array | string;
  mediaType?: string;
  /** Recorded in Slack. */
  voice?: boolean;
}

/** What a user said. `id` is its `ts`, which is also the `thread` of any reply. */
export interface Spoken {
  id: string;
  event: Heard;
  /** A mention in a channel is delivered twice. */
  deliveries: Delivery[];
  done: Promise<unknown>;
}

type Match = string | RegExp | ((message: SlackMessage) => boolean);

const matches = (text: string, pattern: string | RegExp) =>
  typeof pattern === "string" ? text.includes(pattern) : pattern.test(text);
const escape = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const bare = (user: string) => user.replace(/^\w+:/, "");

/**
 * A Slack workspace with Deputy's app installed, which refuses what Slack refuses. A user is any id that begins with U,
 * with or without `<team>:`, and is a full member unless `describe` says otherwise.
 */
export async function startSlack({
  mode = "socket",
  ackTimeoutMs,
}: {
  mode?: "socket" | "http";
  ackTimeoutMs?: number;
} = {}) {
  const workspace = new FakeWorkspace();
  const api = new ApiServer(workspace);
  const served = await serve((req, res, body) => api.handle(req, res, body));
  const courier = new Courier(served.server, mode, ackTimeoutMs);
  workspace.url = served.url;
  const teams = new Map<string, string>();
  const teamOf = (user: string) => teams.get(bare(user)) ?? TEAM;

  /** Delivers an event as it is. `retry` is the attempt to begin at, as if the earlier ones had been lost. */
  function emit(event: { type: string; channel_type?: string; [field: string]: unknown }, retry = 0): Delivery {
    const name = event.type === "message" ? `message.${event.channel_type}` : event.type;
    if (!manifest.settings.event_subscriptions.bot_events.some((subscribed) => subscribed.startsWith(name))) {
      throw new Error(`The manifest does not subscribe to ${name}`);
    }
    return courier.deliver(
      "events_api",
      { type: "event_callback", team_id: TEAM, event_id: randomUUID(), event },
      retry,
    );
  }

  /** Adds a message to the history without delivering it. */
  function record(user: string, text: string, { chat = user, thread, mention, event }: SayOptions = {}): Heard {
    const channel = channelOf(chat);
    const own = workspace.messages.some(({ id }) => id === thread);
    const heard = {
      channel,
      user: bare(user),
      team: teamOf(user),
      ts: workspace.nextTs(),
      client_msg_id: randomUUID(),
      text: (mention ? `<@${BOT}> ` : "") + escape(text),
      ...(thread && {
        thread_ts: thread,
        parent_user_id: own ? BOT : workspace.heard.find(({ ts }) => ts === thread)?.user,
      }),
      ...event,
    };
    workspace.heard.push(heard);
    return heard;
  }

  const typeOf = (channel: string) => (channel.startsWith("D") ? "im" : "channel");

  function says(user: string, text: string, options: SayOptions = {}): Spoken {
    const event = record(user, text, options);
    const deliveries = [emit({ ...event, type: "message", channel_type: typeOf(event.channel) })];
    if (options.mention && typeOf(event.channel) !== "im") deliveries.push(emit({ ...event, type: "app_mention" }));
    return { id: event.ts, event, deliveries, done: Promise.all(deliveries.map(({ done }) => done)) };
  }

  function tap(user: string, buttons: SlackMessage["buttons"], label: string | RegExp, place: object): Delivery {
    const button = buttons.find((one) => matches(one.label, label));
    if (!button) throw new Error(`No button ${label} among: ${buttons.map((one) => one.label).join(", ")}`);
    return courier.deliver("interactive", {
      type: "block_actions",
      team: { id: TEAM },
      user: { id: bare(user), team_id: teamOf(user) },
      trigger_id: randomUUID(),
      actions: [{ type: "button", action_id: button.actionId, value: button.data, action_ts: workspace.nextTs() }],
      ...place,
    });
  }

  /** The bot's messages that are still there. */
  const inChat = (chat: string) => workspace.messages.filter((one) => one.chat === channelOf(chat) && !one.deleted);

  return {
    url: served.url,
    env: {
      SLACK_BOT_TOKEN: BOT_TOKEN,
      SLACK_API_URL: `${served.url}/api`,
      ...(mode === "socket" ? { SLACK_APP_TOKEN: APP_TOKEN } : { SLACK_SIGNING_SECRET: SIGNING_SECRET }),
    },
    team: TEAM,
    bot: BOT,
    calls: api.calls,
    limitPosts: (): void => void (api.limitsPosts = true),
    scopes: api.scopes,
    messages: workspace.messages,
    homes: workspace.homes,
    statuses: workspace.statuses,
    closedChannels: workspace.closedChannels,
    courier,
    emit,
    record,
    says,
    in: inChat,

    /** In HTTP mode, where Deputy listens. */
    deliverTo(baseUrl: string): void {
      courier.baseUrl = baseUrl;
    },

    describe(
      user: string,
      {
        name,
        team = TEAM,
        guest,
        bot,
        tz,
      }: { tz?: string; name?: string; team?: string; guest?: boolean; bot?: boolean },
    ): void {
      teams.set(bare(user), team);
      workspace.profiles.set(bare(user), { real_name: name, team_id: team, is_restricted: guest, is_bot: bot, tz });
    },

    sends(
      user: string,
      { name, data, mediaType, voice }: Upload,
      options: SayOptions & { text?: string } = {},
    ): Spoken {
      const id = `F${workspace.files.size + 1}`;
      const bytes = Buffer.from(data);
      workspace.files.set(id, { name, data: bytes, mediaType });
      const file = {
        id,
        name,
        mimetype: mediaType,
        size: bytes.length,
        url_private_download: `${served.url}/files/${id}`,
      };
      const files = [{ ...file, ...(voice && { subtype: "slack_audio" }) }];
      return says(user, options.text ?? "", { ...options, event: { subtype: "file_share", files, ...options.event } });
    },

    edits({ event }: Spoken, text: string): Delivery {
      const previous_message = { ...event };
      const ts = workspace.nextTs();
      const message = { ...Object.assign(event, { text: escape(text), edited: { user: event.user, ts } }) };
      const { channel } = event;
      return emit({
        type: "message",
        subtype: "message_changed",
        channel,
        channel_type: typeOf(channel),
        ts,
        message,
        previous_message,
      });
    },

    /** `/deputy <text>`. A leading slash or "/deputy" in the text is dropped. */
    commands(user: string, text: string, { chat = user }: { chat?: string } = {}): Delivery {
      return courier.deliver("slash_commands", {
        command: manifest.features.slash_commands[0]?.command,
        text: text.replace(/^\/(deputy\b\s*)?/, ""),
        team_id: teamOf(user),
        user_id: bare(user),
        channel_id: channelOf(chat),
        trigger_id: randomUUID(),
      });
    },

    taps(user: string, { id, chat, thread, buttons }: SlackMessage, label: string | RegExp): Delivery {
      return tap(user, buttons, label, {
        channel: { id: chat },
        container: { type: "message", channel_id: chat, message_ts: id, thread_ts: thread },
        message: { ts: id, thread_ts: thread },
      });
    },

    opensHome: (user: string) =>
      emit({ type: "app_home_opened", user: bare(user), channel: channelOf(user), tab: "home" }),

    tapsHome: (user: string, label: string | RegExp) =>
      tap(user, workspace.homes.get(bare(user))?.buttons ?? [], label, { container: { type: "view", view_id: "V1" } }),

    /** Presses the stop button of an agent session. */
    stops: (user: string, { chat = user, thread }: { chat?: string; thread: string }) =>
      emit({ type: "agent_session_stopped", user: bare(user), channel: channelOf(chat), thread_ts: thread }),

    /** Waits for a message from the bot that matches, and gives it. */
    async sees(chat: string, match: Match): Promise<SlackMessage> {
      const find = () =>
        inChat(chat).find((one) => (typeof match === "function" ? match(one) : matches(one.text, match)));
      return until(find).catch(() => {
        throw new Error(
          `${chat} never saw ${String(match)}, only: ${JSON.stringify(inChat(chat).map(({ text }) => text))}`,
        );
      });
    },

    fail(failure: Failure): void {
      api.failures.push({ ...failure });
    },

    /** Ends every open stream, as Slack does after about five minutes. */
    expireStreams(): void {
      for (const message of workspace.messages) message.stream &&= "closed";
    },

    async close(): Promise<void> {
      courier.close();
      await served.close();
    },
  };
}
