// Everything that is read here is live: it is read again after each write, and every few seconds while in view.
import { skipToken, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { cache, request, withQuery } from "./api.ts";

export interface Query<T> {
  data?: T;
  error?: Error | null;
}

export interface Paged<T> extends Query<T[]> {
  /** Present while the server has more. */
  more?: () => void;
}

/** For work in progress, and what waits for a decision. */
export const LIVE_MS = 2000;
const REFRESH_MS = 5000;
export const PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 1000;

/** Loads nothing while `key` is undefined. */
export function useLoad<T>(
  key: string | undefined,
  load: (signal: AbortSignal) => Promise<T>,
  everyMs: number | false = REFRESH_MS,
): Query<T> {
  const { data, error } = useQuery({
    queryKey: [key],
    queryFn: key === undefined ? skipToken : ({ signal }) => load(signal),
    refetchInterval: everyMs,
  });
  return { data, error };
}

export const useGet = <T>(path: string | undefined, everyMs?: number | false): Query<T> =>
  useLoad(path, (signal) => request<T>("GET", path ?? "", undefined, { signal }), everyMs);

/** What the page shows of a path. It is read afresh if it is not on the page, or this page has just written. */
export async function readShown<T>(path: string): Promise<T> {
  const query = cache.getQueryCache().find<T>({ queryKey: [path], type: "active" });
  return (!query?.state.isInvalidated && query?.state.data) || request<T>("GET", path);
}

type Page<T> = Record<string, T[]> & { next?: string | null };

const readPage = <T>(path: string, limit: number, cursor: string | undefined, signal: AbortSignal): Promise<Page<T>> =>
  request("GET", withQuery(path, { limit, cursor }), undefined, { signal });

/** A list that can be any length. */
export function usePaged<T>(path: string, plural: string, everyMs = REFRESH_MS): Paged<T> {
  const { data, error, hasNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey: ["paged", path],
    queryFn: ({ pageParam, signal }) => readPage<T>(path, PAGE_SIZE, pageParam, signal),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    refetchInterval: everyMs,
  });
  const more = hasNextPage ? () => void fetchNextPage() : undefined;
  return { data: data?.pages.flatMap((page) => page[plural] ?? []), error, more };
}

/** The whole of a list that grows with the team and not with time. */
export function useAll<T>(path: string, plural: string, everyMs?: number): Query<T[]> {
  async function readFrom(signal: AbortSignal, cursor?: string): Promise<T[]> {
    const { [plural]: items = [], next } = await readPage<T>(path, MAX_PAGE_SIZE, cursor, signal);
    return next ? [...items, ...(await readFrom(signal, next))] : items;
  }
  return useLoad(`all ${path}`, readFrom, everyMs);
}
