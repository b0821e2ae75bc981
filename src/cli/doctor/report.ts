import { paint, printable } from "../print.ts";
import type { Finding } from "./finding.ts";

const COLOURS = { ok: "green", warning: "yellow", fault: "red" } as const;
const MARGIN = 9;

export function describe(finding: Finding): string {
  const line = paint(COLOURS[finding.level], finding.level.padEnd(MARGIN)) + printable(finding.text);
  return finding.level !== "ok" && finding.fix ? `${line}\n${" ".repeat(MARGIN)}Fix: ${finding.fix}` : line;
}
