import { asRecords, type Block, plainText, type Span, sourceChars, type Table } from "./blocks.ts";
import { cutShares, pack } from "./cut.ts";

const MAX_REPEATED_HEADER_CHARS = 1000;

/**
 * Splits an answer into messages, losing nothing: a code block is reopened, and a table's header is repeated.
 * `size` is what a block uses of the limit, separator included. To keep a second limit as well, such as a number of
 * blocks, return the larger of the two shares.
 */
export function splitBlocks(blocks: Block[], limit: number, size: (block: Block) => number): Block[][] {
  return pack(blocks, { limit, size, cut: cutBlock, loosen });
}

function cutBlock(block: Block, share: number, firstShare: number): Block[] {
  return cutContent(block, share, firstShare).map((part, index) => (index === 0 ? part : { ...part, item: undefined }));
}

function cutContent(block: Block, share: number, firstShare: number): Block[] {
  switch (block.kind) {
    case "code":
      return cutShares(block.text, share, firstShare).map((text) => ({ ...block, text }));
    case "paragraph":
    case "heading":
      return cutSpans(block.spans, cutShares(plainText(block.spans), share, firstShare)).map((spans) => ({
        ...block,
        spans,
      }));
    case "table":
      if (block.rows.length < 2 || sourceChars(block.header.flat()) > MAX_REPEATED_HEADER_CHARS) return [block];
      return cutRows(block, share, firstShare).map((rows) => ({ ...block, rows }));
    case "rule":
      return [block];
  }
}

/** A row that is over the limit becomes a paragraph, and a link that is over it is spelled out. */
function loosen(block: Block): Block[] | undefined {
  if (block.kind === "table") return asRecords(block);
  if (!("spans" in block) || !block.spans.some((span) => span.href)) return undefined;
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
