import { cleanText } from "../text/text.ts";
import { Problem } from "./problem.ts";

const MAX_DEPTH = 64;

export const checkDepth = (value: unknown): void => inspect(value, [], () => {});

/** Refuses text that Postgres could not store, naming its field. */
export function storable<T>(value: T): T {
  inspect(value, [], (text, path) => {
    if (cleanText(text) === text) return;
    const fault = text.includes("\0") ? "a NUL character" : "half of a surrogate pair, such as a cut emoji";
    throw new Problem("invalid", `${cleanText(path.join(".")) || "body"}: holds ${fault}`);
  });
  return value;
}

/** Shows `check` every key and string, down to a depth that no later recursion can overflow on. */
function inspect(value: unknown, path: string[], check: (text: string, path: string[]) => void): void {
  if (typeof value === "string") check(value, path);
  if (typeof value !== "object" || value === null) return;
  if (path.length === MAX_DEPTH) {
    throw new Problem("invalid", `${cleanText(path[0] ?? "")}: nested more than ${MAX_DEPTH} levels deep`);
  }
  for (const [key, inner] of Object.entries(value)) {
    path.push(key);
    check(key, path);
    inspect(inner, path, check);
    path.pop();
  }
}
