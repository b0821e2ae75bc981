import { createHttp } from "../http.ts";
import { reasonOf, STOPPED } from "../protocol.ts";
import { withoutHosts } from "../scrub.ts";

const PROBE_TIMEOUT_MS = 5000;

/** Why nothing answers at a REST API's address, if so. No request is known to be harmless, so it connects and sends none. */
export async function probe(baseUrl: string): Promise<string | undefined> {
  const http = createHttp({ connected: () => Promise.reject(new Error(STOPPED)) });
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  const reason = await http.fetch(new URL(baseUrl).origin, { signal }).then(() => STOPPED, reasonOf);
  await http.close();
  if (reason === STOPPED) return undefined;
  return signal.aborted ? `no connection within ${PROBE_TIMEOUT_MS / 1000} seconds` : withoutHosts({ baseUrl }, reason);
}
