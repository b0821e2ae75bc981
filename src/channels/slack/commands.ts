import { findCommand } from "../../chat/commands/list.ts";

const COMMAND = /(?<=^|[\s"(])\/([a-z_]+)(?![\w/-]|\.\w)/g;

/** Deputy's own sentences name a command as `/agent`. Slack gives an app one command, so here it is `/deputy agent`. */
export const spellCommands = (text: string): string =>
  text.replace(COMMAND, (whole, name: string) => (findCommand(name) ? `/deputy ${name}` : whole));
