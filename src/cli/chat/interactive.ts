import { clearScreenDown, createInterface, cursorTo, moveCursor } from "node:readline";
import type { ChatEvent } from "../../channels/terminal/wire.ts";
import { Problem } from "../../input/problem.ts";
import { paint, printable } from "../print.ts";
import type { ChatClient } from "./client.ts";
import { Screen } from "./screen.ts";
import { act } from "./typed.ts";

const RECENT_MESSAGES = 10;
const HINT = "/help for commands, /1 for button 1, /attach PATH for a file, Ctrl-D to leave.";

const aside = (text: string): string => `${paint("gray", printable(text))}\n`;

/** A chat that scrolls above the line being typed. Work in progress is part of the prompt, so it redraws with it. */
export async function chatInteractively(client: ChatClient): Promise<void> {
  const { stdin, stdout } = process;
  const screen = new Screen("  ");
  const { messages, head } = await client.history(RECENT_MESSAGES);
  stdout.write(
    `${messages
      .toReversed()
      .map((message) => screen.draw(message))
      .join("")}${aside(HINT)}`,
  );

  const keyboard = createInterface({ input: stdin, output: stdout, prompt: "" });
  const leaving = new AbortController();
  keyboard.on("close", () => leaving.abort());
  let agent = "";
  let status = "";

  function show(lines = ""): void {
    if (leaving.signal.aborted) return;
    const { rows } = keyboard.getCursorPos();
    moveCursor(stdout, 0, -rows);
    cursorTo(stdout, 0);
    clearScreenDown(stdout);
    // Readline will move up as many rows as it last drew.
    stdout.write(lines + "\n".repeat(rows));
    keyboard.setPrompt(`${screen.growing || (status && aside(`  ${status}…`))}${paint("cyan", `${agent}>`)} `);
    keyboard.prompt(true);
  }

  function drawEvent(event: ChatEvent): string {
    switch (event.type) {
      case "message":
        return event.message.content.kind === "said" ? "" : screen.draw(event.message, event.redrawn);
      case "text":
        return screen.stream(event.runId, event.delta);
      case "status":
        screen.forget(event.runId);
        status = event.status ?? "Working";
        return "";
      case "state":
        agent = event.agent;
        status = event.busy ? status || "Working" : "";
        if (!event.busy) screen.forget();
        return "";
      case "end":
        return "";
    }
  }

  async function listen(): Promise<void> {
    for await (const event of client.follow(head, leaving.signal)) show(drawEvent(event));
  }

  async function type(): Promise<void> {
    for await (const line of keyboard) {
      if (/^\/(quit|exit)$/.test(line.trim())) break;
      keyboard.prompt();
      if (!line.trim()) continue;
      const toast = await act(client, screen, line.trim()).catch((error: unknown) => {
        if (error instanceof Problem) return error.message;
        throw error;
      });
      if (toast) show(aside(toast));
    }
    keyboard.close();
  }

  await Promise.all([listen(), type()]).finally(() => keyboard.close());
  stdout.write("\n");
}
