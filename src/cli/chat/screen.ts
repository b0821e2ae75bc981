import type { ChatMessage } from "../../channels/terminal/wire.ts";
import type { Card, Line } from "../../outbox/card.ts";
import { paint, printable } from "../print.ts";

/** What typing `/<number>` does. */
export type Choice = { kind: "tap"; messageId: string; action: string } | { kind: "save"; id: string; name: string };

/** Draws a chat as lines of text. Numbers are never reused, so a card that arrives mid-keystroke cannot take one over. */
export class Screen {
  readonly #choices: Choice[] = [];
  /** By run: the whole lines of its answer that have been drawn, and the line that is still growing. */
  readonly #streams = new Map<string, { drawn: string; growing: string }>();
  readonly #margin: string;

  /** A model's words are drawn behind `margin`, so that they cannot pass for a card. */
  constructor(margin: string) {
    this.#margin = margin;
  }

  choice(number: number): Choice | undefined {
    return this.#choices[number - 1];
  }

  /** The lines that are still growing. */
  get growing(): string {
    return [...this.#streams.values()].map(({ growing }) => (growing ? this.#words(growing) : "")).join("");
  }

  /** Takes more of an answer, and returns the lines that it completes. */
  stream(runId: string, delta: string): string {
    const { drawn, growing } = this.#streams.get(runId) ?? { drawn: "", growing: "" };
    const text = growing + delta;
    const whole = text.slice(0, text.lastIndexOf("\n") + 1);
    this.#streams.set(runId, { drawn: drawn + whole, growing: text.slice(whole.length) });
    return whole && this.#words(whole.slice(0, -1));
  }

  /** Forgets one run's stream, or all of them. */
  forget(runId?: string): void {
    if (runId) this.#streams.delete(runId);
    else this.#streams.clear();
  }

  draw({ id, runId = "", content }: ChatMessage, redrawn = false): string {
    switch (content.kind) {
      case "said":
        return `${paint("cyan", ">")} ${printable([content.file?.name, content.text].filter(Boolean).join(": "))}\n`;
      case "answer": {
        const drawn = this.#streams.get(runId)?.drawn.trim() ?? "";
        this.#streams.delete(runId);
        const text = content.markdown.trim();
        const rest = text.startsWith(drawn) ? text.slice(drawn.length).replace(/^\s*\n/, "") : text;
        return rest && this.#words(rest);
      }
      case "file": {
        const save = this.#offer({ kind: "save", id, name: content.name }, `Save ${content.name}`);
        return framed([...(content.caption ? [printable(content.caption)] : []), save]);
      }
      case "card":
        return framed(this.#card(id, content.card, redrawn));
    }
  }

  #card(messageId: string, { title, lines, buttons = [], outcome }: Card, redrawn: boolean): string[] {
    const heading = title ? [paint("bold", printable(title))] : [];
    const ending = outcome ? [paint("italic", printable(outcome))] : [];
    // The card is further up the screen already, so how it ended is all the news.
    if (redrawn && outcome) return [[...heading, ...ending].join(": ")];
    const rows = buttons.map((row) =>
      row.map(({ action, label }) => this.#offer({ kind: "tap", messageId, action }, label)).join("   "),
    );
    return [...heading, ...lines.map(drawLine), ...rows, ...ending];
  }

  #offer(choice: Choice, label: string): string {
    return `${paint("cyan", `/${this.#choices.push(choice)}`)} ${printable(label)}`;
  }

  #words(text: string): string {
    return `${printable(text).replace(/^/gm, this.#margin)}\n`;
  }
}

function drawLine(line: Line): string {
  if (typeof line === "string") return printable(line);
  if (line.kind === "field") return `${paint("bold", `${printable(line.label)}:`)} ${printable(line.text)}`;
  return line.kind === "heading" ? paint("bold", printable(line.text)) : printable(line.text);
}

const framed = (lines: string[]): string => `${lines.join("\n").replace(/^/gm, `${paint("yellow", "│")} `)}\n`;
