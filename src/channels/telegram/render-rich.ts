import type { InputRichMessageWithoutUpload, RichBlockTableCell, RichText } from "grammy/types";
import { asRecords, type Block, type Cell, plainText, type Span, sourceChars } from "../markup/blocks.ts";
import { splitBlocks } from "../markup/split-blocks.ts";
import { isWebLink, spelledOut } from "./entities.ts";

const RICH_CHARS = 32_000;
const MAX_BLOCKS = 500;
const MAX_COLUMNS = 20;
const HEADING_SIZES = [1, 2, 3, 4, 5, 6] as const;
const STARTS_RIGHT_TO_LEFT = /^\P{L}*[\p{Script=Arabic}\p{Script=Hebrew}]/u;

export type RichMessage = InputRichMessageWithoutUpload;
type RichBlock = NonNullable<RichMessage["blocks"]>[number];
type List = Extract<RichBlock, { type: "list" }>;

/** Prose, code and quotes look the same in an ordinary message, which older clients can show too. */
export function needsRich(blocks: Block[]): boolean {
  return blocks.some(({ kind, depth }) => depth > 0 || (kind !== "paragraph" && kind !== "code"));
}

/** Splits an answer into sections that each fit one rich message. */
export function splitRich(blocks: Block[]): Block[][] {
  const drawable = blocks.flatMap((block) =>
    block.kind === "table" && block.header.length > MAX_COLUMNS ? asRecords(block) : [block],
  );
  return splitBlocks(drawable, RICH_CHARS, (block) => {
    const chars = sourceChars(spansOf(block));
    const count =
      1 + (block.item ? 2 : 0) + Number(block.quoted) + (block.kind === "table" ? block.rows.length + 1 : 0);
    return Math.max(chars, (count * RICH_CHARS) / MAX_BLOCKS);
  });
}

/** Explicit blocks, never Telegram's Markdown or HTML, in which text could draw a button or embed an image. */
export function renderRich(blocks: Block[]): RichMessage {
  const top: RichBlock[] = [];
  /** Where blocks go at each depth of list, innermost last. */
  let open = [top];
  blocks.forEach((block, index) => {
    if (block.quoted !== (blocks[index - 1]?.quoted ?? false)) {
      const inside = block.quoted ? [] : top;
      if (block.quoted) top.push({ type: "blockquote", blocks: inside });
      open = [inside];
    }
    open = open.slice(0, block.item ? block.depth : block.depth + 1);
    if (block.item) open.push(addItem(open.at(-1) ?? top, block.item));
    open.at(-1)?.push(renderBlock(block));
  });
  const rightToLeft = STARTS_RIGHT_TO_LEFT.test(plainText(blocks.slice(0, 1).flatMap(spansOf)));
  // Without detection, a name in the text notifies nobody.
  return { blocks: top, skip_entity_detection: true, ...(rightToLeft && { is_rtl: true }) };
}

function addItem(siblings: RichBlock[], { number, checked }: NonNullable<Block["item"]>): RichBlock[] {
  const last = siblings.at(-1);
  const continues = last?.type === "list" && (last.items[0]?.value === undefined) === (number === undefined);
  const list: List = continues ? last : { type: "list", items: [] };
  if (!continues) siblings.push(list);
  const blocks: RichBlock[] = [];
  list.items.push({
    blocks,
    ...(number !== undefined && { type: "1", value: number }),
    ...(checked !== undefined && { has_checkbox: true }),
    ...(checked && { is_checked: true }),
  });
  return blocks;
}

function renderBlock(block: Block): RichBlock {
  switch (block.kind) {
    case "paragraph":
      return { type: "paragraph", text: richText(block.spans) };
    case "heading":
      return { type: "heading", text: richText(block.spans), size: HEADING_SIZES[block.level - 1] ?? 6 };
    case "code":
      return { type: "pre", text: block.text, language: block.language };
    case "table": {
      const cell = (spans: Cell, column: number): RichBlockTableCell => ({
        text: richText(spans),
        align: block.align[column] ?? "left",
        valign: "top",
      });
      const header = block.header.map(
        (spans, column): RichBlockTableCell => ({ ...cell(spans, column), is_header: true }),
      );
      return { type: "table", is_bordered: true, cells: [header, ...block.rows.map((row) => row.map(cell))] };
    }
    case "rule":
      return { type: "divider" };
  }
}

function richText(spans: Span[]): RichText {
  const parts = spans.map(({ text, code, bold, italic, strike, href }) => {
    const linked = href && isWebLink(href);
    let rich: RichText = href && !linked ? spelledOut(text, href) : text;
    if (code) rich = { type: "code", text: rich };
    if (bold) rich = { type: "bold", text: rich };
    if (italic) rich = { type: "italic", text: rich };
    if (strike) rich = { type: "strikethrough", text: rich };
    return linked ? { type: "url" as const, text: rich, url: href } : rich;
  });
  return parts.length > 1 ? parts : (parts[0] ?? "");
}

function spansOf(block: Block): Span[] {
  if (block.kind === "table") return [block.header, ...block.rows].flat(2);
  if (block.kind === "code") return [{ text: block.text }];
  return block.kind === "rule" ? [] : block.spans;
}
