import { randomInt } from "node:crypto";
import type { Address, Preview, Progress } from "../../outbox/channel.ts";
import { clip } from "../../text/text.ts";
import type { Block } from "../markup/blocks.ts";
import { parseMarkdown } from "../markup/parse.ts";
import { RateLimit } from "../rate-limit.ts";
import { type Client, refused, toSendError, unsupported } from "./client.ts";
import { type Formatted, fromSpans, join, TEXT_CHARS } from "./entities.ts";
import { sendAnswer } from "./outbound.ts";
import { post, redraw, targetOf, tryRich } from "./post.ts";
import { type RichMessage, splitRich } from "./render-rich.ts";
import { renderText } from "./render-text.ts";

const STATUS_CHARS = 200;
/** Only this much of an answer is previewed, so that the cost of a preview does not grow with it. */
const PREVIEW_CHARS = 30_000;
/** Slow enough for one answer to keep within its chat's limit however long it takes. */
const DRAFT_INTERVAL_MS = 850;
const EDIT_INTERVAL_MS = 3500;

export const createPreview = (client: Client, to: Address): Preview =>
  Number(to.chat) > 0 ? draftPreview(client, to) : editedPreview(client, to);

/**
 * A draft carries the stop button, and goes by itself when the bot sends a message or after 30 seconds. On Android it
 * disables the send button meanwhile, so there is one only while there are words to show.
 */
function draftPreview(client: Client, to: Address): Preview {
  const { rateLimits, previews } = client;
  const { raw } = previews;
  const draft = { ...targetOf(to), draft_id: randomInt(1, 2 ** 31), can_stop: true };
  let showsWords = false;
  return {
    intervalMs: DRAFT_INTERVAL_MS,
    takeTurn: () => RateLimit.take(rateLimits.bot, rateLimits.signs(to.chat)),
    async show(progress) {
      const blocks = latestSection(progress);
      if (!client.offers.drafts || (blocks.length === 0 && !showsWords)) return showTyping(client, to);
      // A draft cannot be removed, so words that the model has dropped give way to its status, once.
      showsWords = blocks.length > 0;
      const showRich = (rich: RichMessage): Promise<true> => raw.sendRichMessageDraft({ ...draft, rich_message: rich });
      if (!progress.status && (await tryRich(client, blocks, showRich))) return;
      try {
        await raw.sendMessageDraft({ ...draft, ...latestText(blocks, progress) });
      } catch (error) {
        if (!unsupported(error)) throw error;
        client.offers.drafts = false;
      }
    },
    clear: async () => {},
  };
}

/** Groups have no drafts, so one message is edited as the work goes on, and then becomes the answer. */
function editedPreview(client: Client, to: Address): Preview {
  let messageId: string | undefined;
  let posted = false;
  let shown: Progress = { text: "" };
  const { bot, signs, messages } = client.rateLimits;
  const onlyTypes = ({ text, status }: Progress): boolean =>
    (text === shown.text && status === shown.status) || (posted && !messageId);
  return {
    intervalMs: EDIT_INTERVAL_MS,
    takeTurn: (progress) => RateLimit.take(bot, onlyTypes(progress) ? signs(to.chat) : messages(to.chat)),
    async show(progress) {
      if (onlyTypes(progress)) return showTyping(client, to);
      const body = latestText(latestSection(progress), progress);
      // Words that the model has dropped must not stay in view.
      if (messageId) await redraw(client.previews, to, messageId, { ...body, text: body.text || "…" });
      else if (body.text) {
        // Tried once: a post whose answer was lost leaves a message that cannot be found again.
        posted = true;
        messageId = await post(client.previews, to, body, { replyTo: progress.replyTo, silent: true });
      }
      shown = progress;
    },
    finish: (answer) =>
      sendAnswer(client, to, answer, undefined, async (body) => {
        const id = messageId;
        try {
          if (id) {
            await redraw(client.api, to, id, body);
            messageId = undefined;
            return id;
          }
        } catch (error) {
          if (!refused(error)) throw error;
        }
        return post(client.api, to, body, { replyTo: answer.replyTo });
      }),
    async clear() {
      if (!messageId) return;
      await client.api.deleteMessage(Number(to.chat), Number(messageId)).catch((error: unknown) => {
        throw toSendError(error);
      });
    },
  };
}

async function showTyping(client: Client, to: Address): Promise<void> {
  await client.previews.raw.sendChatAction({ ...targetOf(to), action: "typing" });
}

function latestSection({ text }: Progress): Block[] {
  return splitRich(parseMarkdown(clip(text, PREVIEW_CHARS))).at(-1) ?? [];
}

function latestText(blocks: Block[], { status }: Progress): Formatted {
  const words = renderText(blocks, TEXT_CHARS - STATUS_CHARS).slice(-1);
  return join(status ? [...words, fromSpans([{ text: clip(status, STATUS_CHARS), italic: true }])] : words, "\n\n");
}
