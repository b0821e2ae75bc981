import type { Api } from "grammy";
import type { InlineKeyboardMarkup, MessageEntity } from "grammy/types";
import type { Address } from "../../outbox/channel.ts";
import type { Block } from "../markup/blocks.ts";
import { type Client, refused, unsupported } from "./client.ts";
import type { Formatted } from "./entities.ts";
import { needsRich, type RichMessage, renderRich } from "./render-rich.ts";

/** What one message shows. */
export type Body = (Formatted & { keyboard?: InlineKeyboardMarkup }) | { rich: RichMessage };

interface Target {
  chat_id: number;
  message_thread_id?: number;
}

/** A client would fetch the preview's URL, which lets a model's words carry data out. */
const NO_LINK_PREVIEW = { link_preview_options: { is_disabled: true } };

export function targetOf({ chat, thread }: Address): Target {
  return { chat_id: Number(chat), ...(thread && { message_thread_id: Number(thread) }) };
}

/** Sends one message and gives its id. If its topic has been deleted, it goes to the chat itself. */
export async function postWith(
  to: Address,
  call: (target: Target) => Promise<{ message_id: number }>,
): Promise<string> {
  const message = await call(targetOf(to)).catch((error: unknown) => {
    if (!to.thread || !refused(error, /thread not found/)) throw error;
    return call({ chat_id: Number(to.chat) });
  });
  return String(message.message_id);
}

export function post(
  api: Api,
  to: Address,
  body: Body,
  how: { replyTo?: string; silent?: true } = {},
): Promise<string> {
  const options = {
    disable_notification: how.silent,
    ...(how.replyTo && { reply_parameters: { message_id: Number(how.replyTo), allow_sending_without_reply: true } }),
  };
  return postWith(to, (target) => {
    if ("rich" in body) return api.raw.sendRichMessage({ ...target, ...options, rich_message: body.rich });
    const reply_markup = body.keyboard?.inline_keyboard.length ? body.keyboard : undefined;
    return withText(body, (text) => api.raw.sendMessage({ ...target, ...options, ...text, reply_markup }));
  });
}

/** Safe to repeat. */
export async function redraw(api: Api, to: Address, messageId: string, body: Body): Promise<void> {
  const target = { chat_id: Number(to.chat), message_id: Number(messageId) };
  try {
    if ("rich" in body) await api.raw.editMessageText({ ...target, rich_message: body.rich });
    else await withText(body, (text) => api.raw.editMessageText({ ...target, ...text, reply_markup: body.keyboard }));
  } catch (error) {
    if (!refused(error, /not modified/)) throw error;
  }
}

/** If Telegram objects to the styling, the words go again with only what keeps names from notifying, as code. */
async function withText<T>({ text, entities }: Formatted, call: (text: Formatted) => Promise<T>): Promise<T> {
  try {
    return await call({ text, entities, ...NO_LINK_PREVIEW });
  } catch (error) {
    if (!refused(error, /entit|url/i)) throw error;
    const code = entities.flatMap((entity): MessageEntity[] => {
      const { type, offset, length } = entity;
      if (type === "text_link" && text.slice(offset, offset + length).includes("@"))
        return [{ type: "code", offset, length }];
      return type === "code" || type === "pre" ? [entity] : [];
    });
    return call({ text, entities: code, ...NO_LINK_PREVIEW });
  }
}

/** Gives nothing when the blocks should go as ordinary text instead. Only a refusal counts: a timeout may have posted. */
export async function tryRich<T>(
  client: Client,
  blocks: Block[],
  call: (rich: RichMessage) => Promise<T>,
): Promise<T | undefined> {
  if (!client.offers.rich || !needsRich(blocks)) return undefined;
  try {
    return await call(renderRich(blocks));
  } catch (error) {
    if (unsupported(error)) client.offers.rich = false;
    else if (!refused(error)) throw error;
    return undefined;
  }
}
