import { type ReactNode, use } from "react";
import type { Card, Line } from "../../../outbox/card.ts";
import { Names } from "../data/team.ts";
import { Named } from "./names.tsx";
import { withNames } from "./naming.ts";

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

const opensArguments = (line: Line): boolean =>
  typeof line === "string" ? /^\d+\./.test(line) : line.kind === "heading";

const OWN_FIELDS = ["Asked by", "Through", "Answer seen by", "Has read the words of", "Rule"];

/** A verbatim card stays exact, but for Deputy's own fields. An argument could have the label of one of those. */
function linesOf({ lines, verbatim }: Card, names: Record<string, string>): Line[] {
  const exactFrom = verbatim ? lines.findIndex(opensArguments) : -1;
  return lines.map((line, index) => {
    if (typeof line === "string") return verbatim ? line : withNames(names, line);
    if (line.kind !== "field" || (exactFrom >= 0 && index >= exactFrom)) return line;
    return verbatim && !OWN_FIELDS.includes(line.label) ? line : { ...line, text: withNames(names, line.text) };
  });
}

/** What Deputy itself says. Every string in it is plain text. */
export function CardBody({ card, children }: { card: Card; children?: ReactNode }): ReactNode {
  return (
    <div className="card">
      {card.title && (
        <h2 dir="auto">
          <Named text={card.title} />
        </h2>
      )}
      {linesOf(card, use(Names)).map((line, index) => (
        <CardLine key={index} line={line} />
      ))}
      {children}
      {card.outcome && (
        <p className="outcome" dir="auto">
          <Named text={card.outcome} />
        </p>
      )}
    </div>
  );
}
