// Addresses are in the fragment, query and all, as in `#/runs?status=failed`. So the server never sees a sign-in code,
// and the console works under any prefix.
import { type RouterOptions, useRoute, useSearchParams } from "wouter";
import { navigate, useLocationProperty } from "wouter/use-browser-location";

export const go = (path: string, options?: { replace?: boolean }): void => navigate(`#${path}`, options);

const usePart = (index: number): string => useLocationProperty(() => location.hash.slice(1).split("?")[index] ?? "");

export const inHash: RouterOptions = { hook: () => [usePart(0) || "/chat", go], searchHook: () => usePart(1) };

/** An id goes into requests, so one that could lead elsewhere in the API names nothing. */
export function usePlace(): { page?: string; id?: string } {
  const [, place] = useRoute<{ page?: string; id?: string }>(/^\/(?<page>[\w-]+)?(?:\/(?<id>[\w-]+))?\/?$/);
  return place ? { page: place.page ?? "chat", id: place.id } : {};
}

/** A filter that lives in the address, so that a filtered page can be reloaded or sent to someone. */
export function useParam(name: string): { value: string; onChange: (value: string) => void } {
  const [query, setQuery] = useSearchParams();
  const others = [...query].filter(([other]) => other !== name);
  return {
    value: query.get(name) ?? "",
    onChange: (value) => setQuery(value ? [...others, [name, value]] : others, { replace: true }),
  };
}

/** Several filters' values, for a request. */
export function useParams<Name extends string>(...names: Name[]): Record<Name, string> {
  const [query] = useSearchParams();
  return Object.fromEntries(names.map((name) => [name, query.get(name) ?? ""])) as Record<Name, string>;
}
