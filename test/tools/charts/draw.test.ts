import * as vega from "vega";
import { compile } from "vega-lite";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { drawChart } from "../../../src/tools/charts/draw.ts";
import { layOut } from "../../../src/tools/charts/layout.ts";
import render from "../../../src/tools/charts/render.ts";
import { ChartSpec } from "../../../src/tools/charts/spec.ts";

const BARS: ChartSpec = { kind: "bar", labels: ["Tea", "Coffee"], series: [{ name: "Cups", values: [3, 5] }] };
const draw = (change: Partial<ChartSpec>) => drawChart({ ...BARS, ...change }, new AbortController().signal);

async function textsDrawn(change: Partial<ChartSpec>): Promise<string[]> {
  const { spec } = compile(layOut({ ...BARS, ...change }));
  const svg = await new vega.View(vega.parse(spec), { renderer: "none" }).toSVG();
  return Array.from(svg.matchAll(/>([^<>]+)</g), ([, text]) => text ?? "");
}

it.each([[["1.8", "1.9", "1.10"]], [["51", "52", "1"]]])("draws a line through %j in that order", async (labels) => {
  const texts = await textsDrawn({ kind: "line", labels, series: [{ name: "n", values: [700, 800, 900] }] });
  expect(texts.filter((text) => labels.includes(text))).toEqual(labels);
});

it("draws a PNG", async () => {
  const png = Buffer.from(await draw({ title: "Drinks" }));
  expect(png.toString("latin1", 1, 4)).toBe("PNG");
  expect(png.readUInt32BE(16)).toBeGreaterThan(1200);
});

it.each([
  ["Да", "Не"],
  ["نعم", "كلا"],
])("puts %s into the picture with the bundled font", async (one, other) => {
  const [first, second] = [await render({ ...BARS, title: one }), await render({ ...BARS, title: other })];
  expect(Buffer.compare(first, second)).not.toBe(0);
});

it("names a character that no font can draw", async () => {
  await expect(draw({ title: "Sales \u{10FF00}" })).rejects.toThrow("No font on this machine can draw \u{10FF00}");
});

describe("text", () => {
  it.each(["bar", "stacked", "line", "area", "scatter", "pie"] as const)("stays text in a %s chart", async (kind) => {
    const code = `\\"+now()+'`;
    const series = [
      { name: "a", values: [1, 2] },
      ...(kind === "pie" ? [] : [{ name: "__proto__", values: [-1, null] }]),
    ];
    const texts = await textsDrawn({ kind, title: code, x: code, y: code, labels: [code, code], series });
    expect(texts.filter((text) => text === code)).toHaveLength(kind === "pie" ? 3 : 5);
    expect(texts.includes("__proto__")).toBe(kind !== "pie");
  });

  it("is wrapped, not dropped, when it is long", async () => {
    const label = "Database connection pool exhausted during the nightly batch import";
    expect((await textsDrawn({ labels: [label, "DNS"] })).join(" ")).toContain(label);
  });

  it("shows dates as dates and years as years", async () => {
    expect(await textsDrawn({ kind: "line", labels: ["2026-03-01", "2026-03-09"] })).toContain("Mar 9");
    expect(await textsDrawn({ kind: "line", labels: ["2025", "2026"] })).toContain("2026");
  });
});

describe("the spec", () => {
  it("is small enough for every prompt", () => {
    const { $schema: _, ...schema } = z.toJSONSchema(ChartSpec, { io: "input" });
    expect(JSON.stringify(schema).length).toBeLessThan(460);
  });

  it("takes numbers as labels, and drops what it does not know", () => {
    expect(ChartSpec.parse({ ...BARS, labels: [1, 2], data: { url: "x" } })).toEqual({ ...BARS, labels: ["1", "2"] });
  });

  it.each<[Partial<ChartSpec>, string]>([
    [{ labels: ["Tea"] }, '"Cups" has 2 values for 1 labels'],
    [{ labels: Array(5001).fill("x") }, "1 to 5000 labels"],
    [{ title: "x".repeat(201) }, "within 200 characters"],
    [{ series: [{ name: "a", values: [null, null] }] }, "at least one number"],
    [{ kind: "pie", series: [{ name: "a", values: [1, -1] }] }, "cannot show negative values"],
  ])("says what is wrong (%#)", async (change, message) => {
    await expect(draw(change)).rejects.toThrow(message);
  });
});
