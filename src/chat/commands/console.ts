import { code, notice } from "../../outbox/card.ts";
import { LINK_MINUTES, signInLink } from "../../people/sign-ins.ts";
import type { Command } from "../command.ts";

export const openConsole: Command = {
  name: "console",
  summary: "Sign in to the web console",
  personal: true,
  async run({ tx, person, services: { config } }) {
    const link = await signInLink(tx, person.id, config.DEPUTY_PUBLIC_URL ?? `http://127.0.0.1:${config.DEPUTY_PORT}`);
    const local = "It opens only on the machine that runs Deputy, until an owner sets DEPUTY_PUBLIC_URL.";
    return notice(
      `This link signs you in. It works once, within ${LINK_MINUTES} minutes. Do not pass it on.`,
      code(link),
      ...(config.DEPUTY_PUBLIC_URL ? [] : [local]),
    );
  },
};
