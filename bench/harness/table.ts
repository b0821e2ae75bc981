import { loadavg } from "node:os";

type Cell = string | number;

/** Three digits or so. What could not be measured is a dash. */
export function figure(value: number): string {
  if (Number.isNaN(value)) return "–";
  return value.toLocaleString("en-US", { maximumFractionDigits: Math.abs(value) < 100 ? 1 : 0 });
}

export const times = (value: number, usual: number): string =>
  `${figure(value)} (${(value / usual).toFixed(2)}x)`.replace(" (NaNx)", "");

/** Prints Markdown, with the load average so that a busy machine shows. */
export function printTable(title: string, head: string[], rows: Cell[][]): void {
  const line = (cells: Cell[]) => `| ${cells.map((c) => (typeof c === "number" ? figure(c) : c)).join(" | ")} |`;
  const table = [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)];
  console.log(`\n**${title}** (load ${loadavg()[0]?.toFixed(1)})\n\n${table.join("\n")}`);
}
