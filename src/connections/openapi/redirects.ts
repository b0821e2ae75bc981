import type { Http, HttpAnswer, HttpRequest } from "../http.ts";

const MAX_REDIRECTS = 5;

/** For GET only. Unless `anywhere`, a redirect to another origin is handed back, so headers never leave their own. */
export async function requestFollowing(
  http: Http,
  start: URL,
  request: HttpRequest,
  { anywhere = false } = {},
): Promise<{ answer: HttpAnswer; url: URL }> {
  let url = start;
  for (let hops = 0; ; hops += 1) {
    const answer = await http.request(url, request);
    const location = Math.floor(answer.status / 100) === 3 && answer.header("location");
    const next = location && URL.canParse(location, url.href) ? new URL(location, url) : undefined;
    if (!next || hops === MAX_REDIRECTS || (!anywhere && next.origin !== start.origin)) return { answer, url };
    answer.discard();
    url = next;
  }
}
