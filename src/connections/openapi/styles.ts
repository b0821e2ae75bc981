/** OpenAPI's styles: how a list or an object is spelled in a path, a query, a header, a cookie or a form. */
import { isNested, isObject, printJson } from "../../text/json.ts";
import type { Style } from "./route.ts";

export type Pair = [name: string, value: string];
type Encode = (text: string) => string;

const DELIMITERS: Record<string, string> = { spaceDelimited: " ", tabDelimited: "\t", pipeDelimited: "|" };

export const textOf = (value: unknown): string => (typeof value === "string" ? value : printJson(value));

/** What could end a value or begin another parameter is encoded even where reserved characters are allowed. */
export function encoderFor({ allowReserved }: Partial<Style> = {}): Encode {
  if (!allowReserved) return encodeURIComponent;
  return (text) => text.replace(/%(?![\da-f]{2})|[^%:/?@$,=]+/gi, encodeURIComponent);
}

function itemsOf({ explode }: Style, value: unknown, encode: Encode): string[] {
  if (!isObject(value)) return [value].flat().map((item) => encode(textOf(item)));
  const entries = Object.entries(value).map(([name, inner]) => [encode(name), encode(textOf(inner))]);
  return explode ? entries.map((entry) => entry.join("=")) : entries.flat();
}

/** The value as one text, in any style but "label" and "matrix". */
export function joined(name: string, style: Style, value: unknown, encode: Encode): string {
  const delimiter = DELIMITERS[style.style];
  if (delimiter === undefined) return itemsOf(style, value, encode).join(",");
  if (isNested(value) && itemsOf(style, value, String).some((item) => item.includes(delimiter)))
    throw new Error(`${name}: an item may not hold ${JSON.stringify(delimiter)}, which separates them`);
  return itemsOf(style, value, encode).join(encode(delimiter));
}

export function pathText(name: string, style: Style, value: unknown): string {
  const items = itemsOf(style, value, encodeURIComponent);
  if (style.style === "label") return `.${items.join(style.explode ? "." : ",")}`;
  if (style.style !== "matrix") return joined(name, style, value, encodeURIComponent);
  const prefix = style.explode && isObject(value) ? ";" : `;${encodeURIComponent(name)}=`;
  return (style.explode ? items : [items.join(",")]).map((item) => prefix + item).join("");
}

/** The values are encoded, and the names not yet. */
export function pairsOf(name: string, style: Style, value: unknown, encode: Encode): Pair[] {
  const encoded = (pairs: Pair[]): Pair[] => pairs.map(([key, text]) => [key, encode(text)]);
  if (style.style === "deepObject") return encoded(bracketed(name.replace(/\[]$/, ""), value));
  if (!style.explode) return [[name, joined(name, style, value, encode)]];
  const entries: [string, unknown][] = isObject(value) ? Object.entries(value) : [[name, value]];
  return encoded(entries.flatMap(([key, inner]) => repeated(key, inner)));
}

/** A list of plain values repeats its name. OpenAPI leaves deeper values open, and most servers expect brackets. */
export function repeated(name: string, value: unknown): Pair[] {
  const isPlainList = Array.isArray(value) && !value.some(isNested);
  return isPlainList ? value.flatMap((item) => bracketed(name, item)) : bracketed(name, value);
}

/** `a[b][0][c]=1` */
function bracketed(name: string, value: unknown): Pair[] {
  if (!isNested(value)) return [[name, textOf(value ?? "")]];
  return Object.entries(value).flatMap(([key, inner]) => bracketed(`${name}[${key}]`, inner));
}

export const printPair = ([name, value]: Pair): string => `${encodeURIComponent(name)}=${value}`;
