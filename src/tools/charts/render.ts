import { Resvg } from "@resvg/resvg-js";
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
  // Without a canvas, Vega takes every character to be equally wide, and crops East Asian text.
  Object.assign(Reflect.get(vega, "textMetrics"), {
    width: ({ fontSize = 11 }: { fontSize?: number }, text?: string | number) =>
      fontSize * widthInEms(String(text ?? "")),
  });
  const svg = await new vega.View(vega.parse(compile(layOut(spec)).spec), { renderer: "none" }).toSVG();
  return new Resvg(svg, { font, fitTo: { mode: "zoom", value: ZOOM } }).render().asPng();
}
