import type { Command } from "../command.ts";

export const helpFor = (commands: () => Command[]): Command => ({
  name: "help",
  summary: "What you can do here",
  run({ person, agentId }) {
    const usable = commands().filter(({ ownersOnly }) => !ownersOnly || person.role === "owner");
    return {
      title: "Deputy",
      lines: [
        `Write to me as you would to a colleague. Here you are talking to ${agentId}.`,
        usable.map(({ name, usage, summary }) => `/${name}${usage ? ` ${usage}` : ""}: ${summary}`).join("\n"),
      ],
    };
  },
});
