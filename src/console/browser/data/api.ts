import { QueryClient } from "@tanstack/react-query";
import { create } from "zustand";
import { objectOf, parseJson, printJson } from "../../../text/json.ts";
import { isEmpty, patchOf } from "./patch.ts";
import { hasUnsaved } from "./unsaved.ts";

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
type Options = Pick<RequestInit, "signal"> & { headers?: Record<string, string> };

/** Deputy is often on the same machine, so the browser's idea of being offline says nothing about it. */
export const cache = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});

/** Reads again whatever is on screen. */
export const refresh = (): void => void cache.invalidateQueries();

/** The server has said that this browser is not signed in. */
export const useSignedOut = create(() => false);

/** Whom the page shows as signed in. The server refuses a request whose cookie has become someone else's. */
export const shown: { person?: string } = {};

/** What the server refused, in words for the user. `fields` holds its faults by path, such as `limits.steps`. */
export class Refusal extends Error {
  readonly status: number;
  readonly fields: Record<string, unknown>;

  constructor(status: number, answer: unknown) {
    const { error, fields } = objectOf(answer);
    super(typeof error === "string" ? error : `Deputy answered with status ${status}.`);
    this.status = status;
    this.fields = objectOf(fields);
  }
}

/** A path under `/api`, relative so that the console also works under a proxy's prefix. */
export const apiUrl = (path: string): string => `api${path}`;

/** Blank parameters are left out. */
export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return pairs.length === 0 ? path : `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams(pairs).toString()}`;
}

/** A page with unsaved edits stays. It can do nothing until the person that it shows has signed in again. */
function signOut(): void {
  if (shown.person && hasUnsaved())
    throw new Error("You are signed out. To keep your changes, sign in again in another tab, and then save here.");
  if (shown.person) location.reload();
  useSignedOut.setState(true);
}

export interface Answer<T> {
  record: T;
  etag?: string;
}

/** Throws an error whose message is written for the user. */
export async function exchange<T>(
  method: Method,
  path: string,
  body?: unknown,
  options: Options = {},
): Promise<Answer<T>> {
  const isJson = body !== undefined && !(body instanceof Blob) && !(body instanceof FormData);
  const response = await fetch(apiUrl(path), {
    method,
    signal: options.signal,
    // Another origin cannot send a header of its own choosing, which is what tells the console from a forgery.
    headers: {
      "x-deputy-console": "1",
      ...(shown.person && { "x-deputy-person": shown.person }),
      ...(isJson && { "content-type": "application/json" }),
      ...options.headers,
    },
    body: isJson ? printJson(body) : body,
  }).catch(() => {
    throw new Error("Deputy cannot be reached. Check that it is running.");
  });
  if (response.status === 401) signOut();
  const answer = await response
    .text()
    .then(parseJson)
    .catch(() => undefined);
  options.signal?.throwIfAborted();
  if (!response.ok) throw new Refusal(response.status, answer);
  return { record: answer as T, etag: response.headers.get("etag") ?? undefined };
}

export const request = async <T>(...asked: Parameters<typeof exchange>): Promise<T> =>
  (await exchange<T>(...asked)).record;

/** Refreshes after a failure too, since a refusal often means that what is shown is out of date. */
export const write = <T>(...asked: Parameters<typeof exchange>): Promise<T> => request<T>(...asked).finally(refresh);

/** The condition for a write to a row of a list, which has no ETag. Once the record differs from the row, no tag fits. */
export async function ifStill(path: string, row: object): Promise<Options> {
  const { record, etag } = await exchange<object>("GET", path);
  return { headers: { "if-match": etag && isEmpty(patchOf(row, record)) ? etag : '""' } };
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
