import { API_TOKEN, type Stage } from "../support/deputy.ts";

/** Like `stage.api`, with headers both ways. A string or a form is sent as it is. */
export function sender({ url }: Stage) {
  return async (method: string, path: string, body?: unknown, headers: Record<string, string> = {}) => {
    const response = await fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${API_TOKEN}`, ...headers },
      body: typeof body === "string" || body instanceof FormData ? body : JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, etag: response.headers.get("etag") ?? "", body: text && JSON.parse(text) };
  };
}
