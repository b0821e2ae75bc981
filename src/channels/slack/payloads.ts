import * as z from "zod";

// An oddity in a field that Deputy can do without must not cost the whole message.
const text = z.string().optional().catch(undefined);
const flag = z.boolean().optional().catch(undefined);

const File = z.object({
  id: z.string(),
  name: text,
  mimetype: text,
  subtype: text,
  size: z.number().optional().catch(undefined),
  url_private: text,
  url_private_download: text,
});
export type File = z.output<typeof File>;

/** A link preview, an app's rich content, or a message that someone shared. */
const Attached = z.object({
  is_share: flag,
  is_msg_unfurl: flag,
  author_name: text,
  text,
  fallback: text,
  files: z.array(File).catch([]),
});

export const Message = z.object({
  ts: z.string(),
  subtype: text,
  thread_ts: text,
  client_msg_id: text,
  user: text,
  team: text,
  user_team: text,
  bot_id: text,
  username: text,
  parent_user_id: text,
  streaming_state: text,
  text: z.string().catch(""),
  edited: z.object({ ts: z.string() }).nullish(),
  blocks: z.array(z.object({ block_id: text })).catch([]),
  files: z.array(File).catch([]),
  attachments: z.array(Attached).catch([]),
});
export type Message = z.output<typeof Message>;

const MessageEvent = Message.extend({
  type: z.enum(["message", "app_mention"]),
  channel: z.string(),
  channel_type: text,
  message: Message.optional(),
  previous_message: z.object({ text }).optional(),
});
export type MessageEvent = z.output<typeof MessageEvent>;

const Stop = z.object({
  type: z.literal("agent_session_stopped"),
  channel: z.string(),
  user: z.string(),
  thread_ts: text,
  event_ts: text,
});
export type Stop = z.output<typeof Stop>;

const HomeOpened = z.object({ type: z.literal("app_home_opened"), user: z.string(), tab: z.literal("home") });

/** The bot itself has left a public or a private channel. */
const Left = z.object({ type: z.enum(["channel_left", "group_left"]), channel: z.string(), event_ts: text });
export type Left = z.output<typeof Left>;

export const Event = z.discriminatedUnion("type", [MessageEvent, Stop, HomeOpened, Left]);

const Tap = z.object({
  type: z.literal("block_actions"),
  trigger_id: text,
  user: z.object({ id: z.string(), team_id: text }),
  channel: z.object({ id: z.string() }).nullish(),
  container: z.object({ channel_id: text, message_ts: text, thread_ts: text }).optional(),
  message: z.object({ ts: text, thread_ts: text }).optional(),
  actions: z.tuple([z.object({ value: z.string(), action_ts: text })], z.unknown()),
});
export type Tap = z.output<typeof Tap>;

const SlashCommand = z.object({
  command: z.string(),
  text: z.string().default(""),
  team_id: text,
  user_id: z.string(),
  channel_id: z.string(),
  trigger_id: text,
});
export type SlashCommand = z.output<typeof SlashCommand>;

/** Everything that Deputy acts on. Socket Mode and HTTP carry the same payloads. */
export const Payload = z.union([z.object({ event: Event, event_id: text }), Tap, SlashCommand]);
export type Payload = z.output<typeof Payload>;
