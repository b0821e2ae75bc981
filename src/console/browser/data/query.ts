import { useLayoutEffect, useState } from "preact/hooks";
import { messageOf, request, withQuery, writes } from "./api.ts";

export interface Query<T> {
  data?: T;
  error?: string;
}

export interface Paged<T> extends Query<T[]> {
  /** Present while there are older records. */
  more?: () => void;
}

export const LIVE_MS = 2000;
export const PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 1000;
const MAX_REMEMBERED = 100;

/** The last answer for each key, shown at once while it is read again. */
const remembered = new Map<string, unknown>();

function remember(key: string, data: unknown): void {
  remembered.delete(key);
  remembered.set(key, data);
  const [oldest] = remembered.keys();
  if (oldest && remembered.size > MAX_REMEMBERED) remembered.delete(oldest);
}

const underWay = new Map<string, Promise<unknown>>();

/** Parts of a page that need the same thing at the same moment make one request. */
function shared<T>(key: string, load: () => Promise<T>): Promise<T> {
  const loading = (underWay.get(key) as Promise<T> | undefined) ?? load().finally(() => underWay.delete(key));
  underWay.set(key, loading);
  return loading;
}

/** Loads when `key` or `version` changes, after every write, and every `everyMs` while the page is in view. */
export function useLoad<T>(key: string | undefined, load: () => Promise<T>, everyMs?: number, version = 0): Query<T> {
  const [result, setResult] = useState<Query<T> & { key?: string }>({});
  const written = writes.use();
  useLayoutEffect(() => {
    if (key === undefined) return undefined;
    let wanted = true;
    let timer: number | undefined;
    const read = async (): Promise<void> => {
      const outcome = await shared(`${written} ${version} ${key}`, load).then(
        (data) => ({ data }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if (!wanted) return;
      if ("data" in outcome) remember(key, outcome.data);
      setResult({ key, ...outcome });
      later();
    };
    const later = (): void => {
      if (everyMs) timer = window.setTimeout(() => (document.hidden ? later() : void read()), everyMs);
    };
    void read();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key, everyMs, version, written]);
  const last = key === undefined ? undefined : (remembered.get(key) as T | undefined);
  return result.key === key ? { data: result.data ?? last, error: result.error } : { data: last };
}

export const useQuery = <T>(path: string | undefined, everyMs?: number): Query<T> =>
  useLoad(path, () => request<T>("GET", path ?? ""), everyMs);

/** The first `count` records of a list. */
async function readList<T>(path: string, plural: string, count: number): Promise<{ items: T[]; next?: string }> {
  const items: T[] = [];
  let next: string | undefined;
  do {
    const limit = Math.min(count - items.length, MAX_PAGE_SIZE);
    const page = await request<Record<string, T[]> & { next?: string | null }>(
      "GET",
      withQuery(path, { limit, cursor: next }),
    );
    items.push(...(page[plural] ?? []));
    next = page.next ?? undefined;
  } while (next && items.length < count);
  return { items, next };
}

/** A list that can be any length. All that is shown is read again together, so a new record leaves no gap. */
export function usePaged<T>(path: string, plural: string, everyMs?: number): Paged<T> {
  const [shown, setShown] = useState({ path, count: PAGE_SIZE });
  const count = shown.path === path ? shown.count : PAGE_SIZE;
  const { data, error } = useLoad(`paged ${path}`, () => readList<T>(path, plural, count), everyMs, count);
  return {
    data: data?.items,
    error,
    more: data?.next ? () => setShown({ path, count: count + PAGE_SIZE }) : undefined,
  };
}

/** The whole of a list that grows with the team and not with time. */
export const useAll = <T>(path: string | undefined, plural: string): Query<T[]> =>
  useLoad(path && `all ${path}`, async () => (await readList<T>(path ?? "", plural, Infinity)).items);
