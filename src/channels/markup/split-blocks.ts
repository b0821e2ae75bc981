import { asRecords, type Block, plainText, type Span, type Table } from "./blocks.ts";
import { cutText, pack } from "./cut.ts";

/**
 * Splits an answer into messages, losing nothing: a code block is reopened, and a table's header is repeated.
 * `size` is what a block uses of the limit, separator included. To keep a second limit as well, such as a number of
 * blocks, return the larger of the two shares.
 */
export function splitBlocks(blocks: Block[], limit: number, size: (block: Block) => number): Block[][] {
  return pack(blocks, { limit, size, cut: cutBlock });
}

function cutBlock(block: Block, share: number, firstShare: number): Block[] {
  const cut = (text: string): string[] =>
    cutText(text, Math.floor(text.length * share), Math.floor(text.length * firstShare));
  const parts = <T>(contents: T[], make: (content: T) => Block): Block[] =>
    contents.length < 2
      ? [block]
      : contents.map((content, index) => ({ ...make(content), ...(index > 0 && { item: undefined }) }));

  switch (block.kind) {
    case "code":
      return parts(cut(block.text), (text) => ({ ...block, text }));
    case "paragraph":
    case "heading": {
      const texts = cut(plainText(block.spans));
      if (texts.length < 2) return unlinked(block);
      return parts(cutSpans(block.spans, texts), (spans) => ({ ...block, spans }));
    }
    case "table":
      if (block.rows.length < 2) return asRecords(block);
      return parts(cutRows(block, share, firstShare), (rows) => ({ ...block, rows }));
    case "rule":
      return [block];
  }
}

/** A link whose address alone is over the limit is spelled out, so that it can be cut like any text. */
function unlinked(block: Extract<Block, { spans: Span[] }>): Block[] {
  if (!block.spans.some((span) => span.href)) return [block];
  const spans = block.spans.map(({ href, ...span }) => (href ? { ...span, text: `${span.text} (${href})` } : span));
  return [{ ...block, spans }];
}

function cutRows({ rows }: Table, share: number, firstShare: number): Table["rows"][] {
  const count = (part: number): number => Math.max(1, Math.floor(rows.length * part));
  const groups = [rows.slice(0, count(firstShare))];
  for (let start = count(firstShare); start < rows.length; start += count(share)) {
    groups.push(rows.slice(start, start + count(share)));
  }
  return groups;
}

/** Cuts spans at the places where their plain text was cut into `texts`. */
function cutSpans(spans: Span[], texts: string[]): Span[][] {
  let index = 0;
  let used = 0;
  return texts.map(({ length }) => {
    const part: Span[] = [];
    for (let wanted = length, span = spans[index]; wanted > 0 && span; span = spans[index]) {
      const text = span.text.slice(used, used + wanted);
      part.push({ ...span, text });
      wanted -= text.length;
      used += text.length;
      if (used === span.text.length) [index, used] = [index + 1, 0];
    }
    return part;
  });
}
