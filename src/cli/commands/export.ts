import { getAgent, toProfile } from "../../agents/agents.ts";
import { readConfig, withServices } from "../open.ts";

/** One id prints its profile bare, as the API does. */
export async function exportAgents(ids: string[]): Promise<void> {
  const profiles = await withServices(readConfig(), async ({ store: { db } }) =>
    ids.length > 0
      ? Promise.all(ids.map((id) => getAgent(db, id)))
      : (await db.agent.findMany({ orderBy: { id: "asc" } })).map(toProfile),
  );
  console.log(JSON.stringify(ids.length === 1 ? profiles[0] : profiles, null, 2));
}
