import { z } from "zod";
import { readValue } from "../../db/values.ts";
import type { Tool } from "../../runs/tool.ts";
import { ToolRecord } from "../records.ts";
import { type HttpServices, route } from "../route.ts";

export async function currentTools({ store, toolbox }: HttpServices): Promise<readonly Tool[]> {
  return toolbox.list(Number((await readValue(store.db, "connections")) ?? 0));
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
