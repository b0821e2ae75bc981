// Apart from the import, so that the console can share it.
import * as z from "zod";

export const Imported = z.object({
  imported: z.array(
    z.object({
      kind: z.enum(["agent", "skill"]),
      id: z.string(),
      created: z.boolean(),
      agents: z.array(z.string()).optional().describe("Those that have the skill."),
      warnings: z.array(z.string()),
    }),
  ),
  warnings: z.array(z.string()).describe("Each after the agents that share it."),
});
export type Imported = z.output<typeof Imported>;
