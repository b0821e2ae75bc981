// What the Bot API refuses in a message, and what a reader sees of one that it takes.
import type { InlineKeyboardMarkup, InputRichMessage, MessageEntity, RichText } from "grammy/types";

/** The parameters of any call. */
export type Params = Record<string, unknown> & {
  chat_id?: number | string;
  message_id?: number;
  message_thread_id?: number | string;
  text?: string;
  entities?: MessageEntity[];
  caption?: string;
  caption_entities?: MessageEntity[];
  rich_message?: InputRichMessage;
  reply_markup?: InlineKeyboardMarkup;
  reply_parameters?: { message_id: number; allow_sending_without_reply?: boolean };
  link_preview_options?: { is_disabled?: boolean };
};

export class Refusal extends Error {
  readonly status: number;
  readonly parameters: object | undefined;

  constructor(status: number, description: string, parameters?: object) {
    super(description);
    this.status = status;
    this.parameters = parameters;
  }
}

export function need(condition: unknown, reason: string): asserts condition {
  if (!condition) throw new Refusal(400, `Bad Request: ${reason}`);
}

export interface Shown {
  text: string;
  buttons: { label: string; data: string }[];
  /** The addresses behind its links. */
  links: string[];
  /** The usernames that Telegram would notify. */
  pings: string[];
  /** Whether a client would fetch a link preview. */
  linkPreview: boolean;
}

const MENTIONS = /(?<!\w)@\w{4,}/g;

export function show(params: Params, kind: "text" | "caption" | "draft" = "text"): Shown {
  need(!params.parse_mode, "this stand-in takes entities, not parse_mode");
  const shown = params.rich_message ? showRich(params.rich_message) : showText(params, kind === "caption");
  need(kind !== "text" || params.rich_message || shown.text, "message text is empty");
  const linkPreview = kind === "text" && !params.rich_message && !params.link_preview_options?.is_disabled;
  return { ...shown, buttons: showButtons(params.reply_markup), linkPreview };
}

function showText(params: Params, isCaption: boolean): Pick<Shown, "text" | "links" | "pings"> {
  const text = (isCaption ? params.caption : params.text) ?? "";
  const given = (isCaption ? params.caption_entities : params.entities) ?? [];
  need(text.isWellFormed(), "strings must be encoded in UTF-8");
  need(text.length <= (isCaption ? 1024 : 4096), isCaption ? "message caption is too long" : "message is too long");
  // The real service drops the excess silently, which a test would never notice.
  need(given.length <= 100, "ENTITIES_TOO_LONG");
  for (const entity of given) {
    const { offset, length } = entity;
    need(offset >= 0 && length > 0 && offset + length <= text.length, "entity is out of bounds");
    need(text.slice(offset, offset + length).isWellFormed(), "entity ends in the middle of a UTF-16 symbol");
    if (entity.type === "text_link") checkUrl(entity.url);
  }
  const inert = given.filter(({ type }) => ["code", "pre", "text_link"].includes(type));
  const pings = [...text.matchAll(MENTIONS)]
    .filter(({ index }) => !inert.some(({ offset, length }) => index >= offset && index < offset + length))
    .map(([name]) => name);
  return { text: text.trim(), links: given.flatMap((e) => (e.type === "text_link" ? [e.url] : [])), pings };
}

function checkUrl(url: string): void {
  const valid = /^https?:/.test(url) && URL.canParse(url) && new URL(url).hostname.includes(".");
  need(valid, `entity URL '${url}' is invalid: Wrong HTTP URL`);
}

function showRich(rich: InputRichMessage): Pick<Shown, "text" | "links" | "pings"> {
  need(rich.blocks?.length && !rich.html && !rich.markdown, "this stand-in takes rich messages as blocks");
  const links: string[] = [];
  let blockCount = 0;
  let chars = 0;

  const inline = (text: RichText | undefined, depth: number): string => {
    need(depth <= 16, "RICH_MESSAGE_TOO_DEEP");
    if (Array.isArray(text)) return text.map((part) => inline(part, depth)).join("");
    if (typeof text === "object") {
      need("text" in text && /^(bold|italic|strikethrough|code|url)$/.test(text.type), `unexpected ${text.type} text`);
      if (text.type === "url") checkUrl(text.url);
      if (text.type === "url") links.push(text.url);
      return inline(text.text, depth + 1);
    }
    need((text ?? "").isWellFormed(), "strings must be encoded in UTF-8");
    chars += text?.length ?? 0;
    return text ?? "";
  };
  const blocks = (list: NonNullable<InputRichMessage["blocks"]>, depth: number): string[] =>
    list.flatMap((block) => {
      blockCount++;
      switch (block.type) {
        case "paragraph":
        case "heading":
        case "pre":
          return [inline(block.text, depth + 1)];
        case "divider":
          return ["———"];
        case "blockquote":
          return blocks(block.blocks, depth + 1);
        case "list":
          blockCount += block.items.length;
          return block.items.map(
            (item) => (item.value === undefined ? "• " : `${item.value}. `) + blocks(item.blocks, depth + 2).join("\n"),
          );
        case "table":
          blockCount += block.cells.length;
          need(
            block.cells.every((row) => row.length <= 20),
            "RICH_MESSAGE_TABLE_TOO_WIDE",
          );
          return block.cells.map((row) => row.map((cell) => inline(cell.text, depth + 2)).join(" | "));
        default:
          throw new Refusal(400, `Bad Request: unexpected ${block.type} block`);
      }
    });

  const text = blocks(rich.blocks, 0).join("\n");
  need(chars <= 32_768, "message is too long");
  need(blockCount <= 500, "RICH_MESSAGE_TOO_MANY_BLOCKS");
  return { text, links, pings: rich.skip_entity_detection ? [] : (text.match(MENTIONS) ?? []) };
}

function showButtons(markup: InlineKeyboardMarkup | undefined): Shown["buttons"] {
  const buttons = markup?.inline_keyboard.flat() ?? [];
  need(buttons.length <= 100, "reply markup is too long");
  return buttons.map((button) => {
    need(button.text.trim() && "callback_data" in button, "can't parse inline keyboard button");
    need(button.callback_data && Buffer.byteLength(button.callback_data) <= 64, "BUTTON_DATA_INVALID");
    return { label: button.text, data: button.callback_data };
  });
}
