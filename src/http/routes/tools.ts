import { z } from "zod";
import type { Tool } from "../../runs/tool.ts";
import { type HttpServices, route } from "../route.ts";

const ToolRecord = z.object({
  name: z.string(),
  description: z.string(),
  effect: z.enum(["read", "write", "irreversible"]),
  builtIn: z.boolean(),
  scope: z.string().optional().describe("Where the tool exists at all, if not everywhere."),
});

export async function currentTools({ store, toolbox }: HttpServices): Promise<readonly Tool[]> {
  const revision = await store.db.setting.findUnique({ where: { key: "connections" } });
  return toolbox.list(Number(revision?.value ?? 0));
}

export const toolRoutes = [
  route({
    method: "GET",
    path: "/api/tools",
    summary: "List every tool with its effect, in one page",
    response: z.object({ tools: z.array(ToolRecord), next: z.null() }),
    handle: async ({ services }) => ({
      tools: (await currentTools(services)).map(({ name, description, effect, scope }) => ({
        name,
        description,
        effect,
        builtIn: services.builtIns.includes(name),
        scope,
      })),
      next: null,
    }),
  }),
];
