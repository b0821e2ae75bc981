import { fileURLToPath } from "node:url";
import { createCanvas, GlobalFonts } from "@napi-rs/canvas";
import { Problem } from "../../input/problem.ts";
import { UNPRINTABLE } from "./text.ts";

/** A name of its own, so that the machine's DejaVu cannot stand in for it. */
const BUNDLED = "Chart Sans";
/** No font has this character, so it is drawn as the empty box. */
const NO_GLYPH = "\u{10FFFD}";
const PROBE_PIXELS = 24;

/** The bundled font, then those of the machine's that it needs, as a CSS list. Refuses text that would come out as boxes. */
export function chooseFonts(texts: string[]): string {
  if (!GlobalFonts.has(BUNDLED))
    GlobalFonts.registerFromPath(fileURLToPath(import.meta.resolve("dejavu-fonts-ttf/ttf/DejaVuSans.ttf")), BUNDLED);
  const chars = texts
    .join("")
    .replace(UNPRINTABLE, " ")
    .replace(/[ -~\p{Default_Ignorable_Code_Point}]/gu, "");
  let missing = findUndrawable([...new Set(chars)], `"${BUNDLED}"`);
  let fonts = `"${BUNDLED}"`;
  for (const family of machinesFamilies()) {
    if (missing.length === 0) break;
    const more = `${fonts}, "${family}"`;
    const left = findUndrawable(missing, more);
    if (left.length < missing.length) [fonts, missing] = [more, left];
  }
  if (missing.length === 0) return fonts;
  throw new Problem(
    "invalid",
    `No font on this machine can draw ${missing.slice(0, 10).join(" ")}. Write the chart's text without these characters, ` +
      "or ask an owner to install a font that has them (fonts-noto-cjk for Chinese, Japanese and Korean).",
  );
}

/** Those without serifs first, to go with the bundled one. */
function machinesFamilies(): string[] {
  const suits = (family: string): number => Number(/\bSans\b(?! Mono)/.test(family));
  return GlobalFonts.families.map(({ family }) => family).sort((a, b) => suits(b) - suits(a) || a.localeCompare(b));
}

/** Asks the renderer itself which characters measure exactly as the empty box does. */
function findUndrawable(chars: string[], fonts: string): string[] {
  const context = createCanvas(1, 1).getContext("2d");
  context.font = `${PROBE_PIXELS}px ${fonts}`;
  const shapeOf = (char: string): string => JSON.stringify(context.measureText(char));
  const box = shapeOf(NO_GLYPH);
  return chars.filter((char) => shapeOf(char) === box);
}
