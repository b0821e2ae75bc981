import { type ComponentChild, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Block, Span, Table } from "../../../channels/markup/blocks.ts";
import { parseMarkdown } from "../../../channels/markup/parse.ts";

const STYLES = [
  ["code", "code"],
  ["bold", "strong"],
  ["italic", "em"],
  ["strike", "s"],
] as const;

function drawSpan(span: Span): ComponentChild {
  const styled = STYLES.reduce<ComponentChild>(
    (inner, [style, tag]) => (span[style] ? h(tag, null, inner) : inner),
    span.text,
  );
  if (!span.href) return styled;
  return (
    <a href={span.href} title={span.href} target="_blank" rel="noopener noreferrer">
      {styled}
    </a>
  );
}

function drawTable({ header, rows, align }: Table): VNode {
  const row = (cells: Span[][], tag: "th" | "td"): VNode => (
    <tr>
      {cells.map((cell, column) => h(tag, { style: { textAlign: align[column] ?? "start" } }, cell.map(drawSpan)))}
    </tr>
  );
  return (
    <table>
      <thead>{row(header, "th")}</thead>
      <tbody>{rows.map((cells) => row(cells, "td"))}</tbody>
    </table>
  );
}

function drawContent(block: Block): VNode {
  switch (block.kind) {
    case "paragraph":
      return <p>{block.spans.map(drawSpan)}</p>;
    case "heading":
      return <h3>{block.spans.map(drawSpan)}</h3>;
    case "code":
      return <pre dir="ltr">{block.text}</pre>;
    case "table":
      return drawTable(block);
    case "rule":
      return <hr />;
  }
}

function markerOf({ item }: Block): string | undefined {
  if (!item) return undefined;
  if (item.checked !== undefined) return item.checked ? "☑" : "☐";
  return item.number === undefined ? "•" : `${item.number}.`;
}

/** Read by the messengers' own parser, in which HTML stays text and an image is only a link. */
export function Markdown({ text }: { text: string }): VNode {
  return useMemo(
    () => (
      <div class="markdown">
        {parseMarkdown(text).map((block, index) => (
          <div
            key={index}
            dir="auto"
            class={block.quoted ? "quoted" : undefined}
            style={{ "--depth": block.depth }}
            data-marker={markerOf(block)}
          >
            {drawContent(block)}
          </div>
        ))}
      </div>
    ),
    [text],
  );
}
