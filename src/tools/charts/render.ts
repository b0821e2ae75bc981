import { createCanvas } from "@napi-rs/canvas";
import * as vega from "vega";
import { compile } from "vega-lite";
import { chooseFonts } from "./fonts.ts";
import { layOut } from "./layout.ts";
import { type ChartSpec, textsOf } from "./spec.ts";
import { widthInEms } from "./text.ts";

const ZOOM = 2;

/** Runs in isolation; see `drawChart`. */
export default async function render(spec: ChartSpec): Promise<Uint8Array> {
  const font = chooseFonts(textsOf(spec));
  // Vega finds no canvas of its own, so it would take every character to be equally wide, and crop East Asian text.
  Object.assign(Reflect.get(vega, "textMetrics"), {
    width: ({ fontSize = 11 }: { fontSize?: number }, text?: string | number) =>
      fontSize * widthInEms(String(text ?? "")),
  });
  const view = new vega.View(vega.parse(compile(layOut(spec), { config: { font } }).spec), { renderer: "none" });
  // Only the SVG tells the size with the axes, the legend and the title.
  const [, width, height] = /width="(\d+)" height="(\d+)"/.exec(await view.toSVG()) ?? [];
  const canvas = createCanvas(Number(width) * ZOOM, Number(height) * ZOOM);
  await view.toCanvas(ZOOM, { externalContext: canvas.getContext("2d") });
  return canvas.encode("png");
}
