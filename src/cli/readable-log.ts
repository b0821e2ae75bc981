import { styleText } from "node:util";
import type { DestinationStream } from "pino";
import { z } from "zod";

const Entry = z.looseObject({ level: z.string(), time: z.string(), event: z.string() });

const COLOURS: Record<string, "red" | "yellow" | "gray"> = { error: "red", warn: "yellow", debug: "gray" };

/** Turns the log's JSON lines into lines for a person. */
export function readableLines(out: NodeJS.WriteStream): DestinationStream {
  const paint = (style: Parameters<typeof styleText>[0], text: string): string =>
    out.hasColors() ? styleText(style, text) : text;
  return {
    write(line) {
      const { level, time, event, ...fields } = Entry.parse(JSON.parse(line));
      const details = Object.entries(fields).map(([name, value]) => {
        const json = JSON.stringify(value);
        return `${paint("gray", `${name}=`)}${typeof value === "string" ? json.slice(1, -1) : json}`;
      });
      const clock = paint("gray", new Date(time).toTimeString().slice(0, 8));
      out.write(`${[clock, paint(COLOURS[level] ?? "bold", event.replaceAll("_", " ")), ...details].join("  ")}\n`);
    },
  };
}
