import { createElement, Fragment, type ReactNode, useMemo } from "react";
import type { Block, Span, Table } from "../../../channels/markup/blocks.ts";
import { parseMarkdown } from "../../../channels/markup/parse.ts";

const STYLES = [
  ["code", "code"],
  ["bold", "strong"],
  ["italic", "em"],
  ["strike", "s"],
] as const;

function drawSpan(span: Span, key: number): ReactNode {
  const styled = STYLES.reduce<ReactNode>(
    (inner, [style, tag]) => (span[style] ? createElement(tag, null, inner) : inner),
    span.text,
  );
  if (!span.href) return <Fragment key={key}>{styled}</Fragment>;
  return (
    <a key={key} href={span.href} title={span.href} target="_blank" rel="noopener noreferrer">
      {styled}
    </a>
  );
}

function drawTable({ header, rows, align }: Table): ReactNode {
  const row = (cells: Span[][], tag: "th" | "td", key?: number): ReactNode => (
    <tr key={key}>
      {cells.map((cell, column) =>
        createElement(tag, { key: column, style: { textAlign: align[column] ?? "start" } }, cell.map(drawSpan)),
      )}
    </tr>
  );
  return (
    <table>
      <thead>{row(header, "th")}</thead>
      <tbody>{rows.map((cells, index) => row(cells, "td", index))}</tbody>
    </table>
  );
}

function drawContent(block: Block): ReactNode {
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
export function Markdown({ text }: { text: string }): ReactNode {
  return useMemo(
    () => (
      <div className="markdown">
        {parseMarkdown(text).map((block, index) => (
          <div
            key={index}
            dir="auto"
            className={block.quoted ? "quoted" : undefined}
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
