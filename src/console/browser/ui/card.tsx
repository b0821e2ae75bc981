import type { ReactNode } from "react";
import type { Card, Line } from "../../../outbox/card.ts";

function CardLine({ line }: { line: Line }): ReactNode {
  if (typeof line === "string") return <p dir="auto">{line}</p>;
  switch (line.kind) {
    // A heading is in Deputy's own words, even where it begins with a name that reads from right to left.
    case "heading":
      return <h3>{line.text}</h3>;
    case "code":
      return <pre dir="ltr">{line.text}</pre>;
    case "link":
      return (
        <a href={line.text} target="_blank" rel="noreferrer" title={line.text}>
          Open {new URL(line.text).host}
        </a>
      );
    case "field":
      return (
        <div className="card-field">
          <bdi className="muted">{line.label}</bdi>
          <bdi>{line.text}</bdi>
        </div>
      );
  }
}

/** What Deputy itself says. Every string in it is plain text. */
export function CardBody({ card, children }: { card: Card; children?: ReactNode }): ReactNode {
  return (
    <div className="card">
      {card.title && <h2 dir="auto">{card.title}</h2>}
      {card.lines.map((line, index) => (
        <CardLine key={index} line={line} />
      ))}
      {children}
      {card.outcome && (
        <p className="outcome" dir="auto">
          {card.outcome}
        </p>
      )}
    </div>
  );
}
