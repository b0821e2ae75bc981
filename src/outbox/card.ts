/** What Deputy itself says. Every string is plain text: a channel escapes it and never reads it as markup. */
export interface Card {
  title?: string;
  lines: Line[];
  /** Rows of buttons. */
  buttons?: Button[][];
  /** How the card ended, shown last. Channels keep `OUTCOME_CHARS` free for it, so adding it never needs a new message. */
  outcome?: string;
}

export const OUTCOME_CHARS = 300;

export type Line =
  | string
  | { kind: "heading"; text: string }
  | { kind: "field"; label: string; text: string }
  | { kind: "code"; text: string };

export interface Button {
  label: string;
  /** `<verb>:<argument>`, at most 64 bytes. It comes back in a tap, from anyone, so it carries no authority. */
  action: string;
  style?: "primary" | "danger";
}

export const heading = (text: string): Line => ({ kind: "heading", text });
export const field = (label: string, text: string): Line => ({ kind: "field", label, text });
export const code = (text: string): Line => ({ kind: "code", text });
export const notice = (...lines: Line[]): Card => ({ lines });
