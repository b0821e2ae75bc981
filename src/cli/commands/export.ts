import { exportJson } from "../../transfer/export.ts";
import { readConfig, withServices } from "../open.ts";

export async function exportAgents(ids: string[], { skills }: { skills?: boolean }): Promise<void> {
  console.log(await withServices(readConfig(), ({ store }) => exportJson(store.db, { ids, skills })));
}
