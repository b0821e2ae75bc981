import { cell } from "./cell.ts";

/** `#/agents/griffin?tab=access` is the path `["agents", "griffin"]` and a query. */
export interface Route {
  path: string[];
  query: URLSearchParams;
}

export const route = cell<Route>({ path: [], query: new URLSearchParams() });

export function readRoute(): void {
  const [path = "", query] = location.hash.slice(1).split("?");
  // Parts of the path go into requests, so one that could lead elsewhere in the API names nothing.
  const parts = path.split("/").filter((part) => /^[\w-]+$/.test(part));
  route.set({ path: parts, query: new URLSearchParams(query) });
}

export function go(path: string): void {
  location.hash = path;
}

/** Changes the address without adding to the history. */
function replace(path: string): void {
  history.replaceState(null, "", `#${path}`);
  readRoute();
}

/** A filter that lives in the address, so that a filtered page can be reloaded or sent to someone. */
export function useParam(name: string): { value: string; onChange: (value: string) => void } {
  return {
    value: route.use().query.get(name) ?? "",
    onChange(value) {
      const { path, query } = route.get();
      const next = new URLSearchParams(query);
      if (value) next.set(name, value);
      else next.delete(name);
      replace(`/${path.join("/")}${next.size > 0 ? `?${next.toString()}` : ""}`);
    },
  };
}
