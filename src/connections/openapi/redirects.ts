import type { Http } from "../http.ts";

const MAX_REDIRECTS = 5;

/** For GET only. Unless `anywhere`, a redirect to another origin is handed back, so headers never leave their own. */
export async function fetchFollowing(
  http: Http,
  start: URL,
  init: RequestInit,
  { anywhere = false, maxBytes }: { anywhere?: boolean; maxBytes?: number } = {},
): Promise<{ response: Response; url: URL }> {
  let url = start;
  for (let hops = 0; ; hops += 1) {
    const response = await http.fetch(url, init, maxBytes);
    const location = Math.floor(response.status / 100) === 3 && response.headers.get("location");
    const next = location && URL.canParse(location, url.href) ? new URL(location, url) : undefined;
    if (!next || hops === MAX_REDIRECTS || (!anywhere && next.origin !== start.origin)) return { response, url };
    await response.body?.cancel();
    url = next;
  }
}
