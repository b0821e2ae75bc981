import type { DestinationStream } from "pino";
import * as z from "zod";
import { paint, printable } from "./print.ts";

const Entry = z.looseObject({ level: z.string(), time: z.string(), event: z.string() });

const COLOURS: Record<string, "red" | "yellow" | "gray"> = { error: "red", warn: "yellow", debug: "gray" };

/** Turns the log's JSON lines into lines for a person. */
export const readableLines: DestinationStream = {
  write(line) {
    const { level, time, event, ...fields } = Entry.parse(JSON.parse(line));
    const details = Object.entries(fields).map(
      ([name, value]) =>
        `${paint("gray", `${name}:`)} ${printable(typeof value === "string" ? value : JSON.stringify(value))}`,
    );
    const clock = paint("gray", new Date(time).toTimeString().slice(0, 8));
    console.log([clock, paint(COLOURS[level] ?? "bold", event.replaceAll("_", " ")), ...details].join("  "));
  },
};
