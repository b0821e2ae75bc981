import { createInterface } from "node:readline";
import { printable } from "../print.ts";
import type { ChatClient } from "./client.ts";
import { Screen } from "./screen.ts";
import { act } from "./typed.ts";

/** Sends each line of input in turn, and prints what comes of it until the work is done or parked. */
export async function chatPiped(client: ChatClient): Promise<void> {
  const screen = new Screen("");
  let { head: cursor } = await client.history(1);
  for await (const line of createInterface({ input: process.stdin })) {
    if (!line.trim()) continue;
    const toast = await act(client, screen, line.trim());
    if (toast) console.log(printable(toast));
    for await (const event of client.follow(cursor)) {
      if (event.type === "state" && !event.busy) break;
      if (event.type !== "message") continue;
      cursor = event.cursor;
      if (event.message.content.kind !== "said") process.stdout.write(screen.draw(event.message, event.redrawn));
    }
  }
}
