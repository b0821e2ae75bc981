import type { Config } from "../../config/environment.ts";
import { engineIn } from "../../tools/search/engines.ts";
import { searchWeb } from "../../tools/search/search.ts";
import { type Finding, faultOf, ok, warning } from "./finding.ts";

/** Makes one real search, if a service is set up. */
export async function examineSearch(config: Config): Promise<Finding[]> {
  const engine = engineIn(config);
  if (!engine) return [];
  try {
    const hits = await searchWeb(engine, "weather", new AbortController().signal);
    return [hits.length > 0 ? ok(`${engine.name} searches the web.`) : warning(`${engine.name} finds nothing.`)];
  } catch (error) {
    return [faultOf(error)];
  }
}
