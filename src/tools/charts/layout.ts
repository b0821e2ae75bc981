import type { Config, TopLevelSpec } from "vega-lite";
import { type Encoding, encodeLabels, encodeValues, type Layered, markData, markValues } from "./encodings.ts";
import { FONT_SIZE, LINE_HEIGHT, PLOT_WIDTH, planLabelAxis } from "./label-axis.ts";
import type { ChartSpec } from "./spec.ts";
import { formatNumber, widthInEms, wrap } from "./text.ts";

const PLOT_HEIGHT = 360;
const MAX_SIDEWAYS_HEIGHT = 1600;

const CONFIG: Config = {
  background: "white",
  padding: 20,
  aria: false,
  view: { stroke: null },
  title: { fontSize: 18, fontWeight: "normal", anchor: "start", offset: 16, lineHeight: 24 },
  axis: {
    labelFontSize: FONT_SIZE,
    labelLineHeight: LINE_HEIGHT,
    labelLimit: 0,
    labelPadding: 5,
    labelSeparation: 8,
    titleFontSize: 14,
    titleFontWeight: "normal",
    titleColor: "#555",
    titlePadding: 10,
    gridColor: "#e6e6e6",
  },
  legend: {
    labelFontSize: FONT_SIZE,
    labelLimit: 0,
    rowPadding: 6,
    symbolOpacity: 1,
    symbolType: "square",
    symbolStrokeWidth: 4,
    symbolSize: 50,
  },
};

type Plot = Pick<Layered, "width" | "height" | "data" | "encoding" | "layer"> & {
  labels: string[][];
  legend: string[][];
};

/**
 * Vega-Lite pastes names and titles into expressions. So labels and series go by their index, and all text
 * travels as the plain value of one parameter.
 */
export function layOut(spec: ChartSpec): TopLevelSpec {
  const { labels, legend, ...plot } = spec.kind === "pie" ? layOutPie(spec) : layOutAxes(spec);
  const { title = "", x = "", series } = spec;
  const y = spec.y ?? (series.length === 1 ? series[0]?.name : undefined) ?? "";
  const text = { labels, legend, title: wrap(title, 36), x: wrap(x, 26), y: wrap(y, 26) };
  return {
    ...plot,
    config: CONFIG,
    params: [{ name: "text", value: text }],
    ...(title && { title: { text: { expr: "text.title" } } }),
  };
}

function colorBy(
  field: string,
  count: number,
  symbols?: { symbolStrokeWidth: number; symbolSize: number },
): Encoding["color"] {
  return {
    field,
    type: "nominal",
    scale: { scheme: count > 10 ? "tableau20" : "tableau10", domain: [...Array(count).keys()] },
    legend: { title: null, labelExpr: "text.legend[datum.value]", ...symbols },
  };
}

function layOutPie({ labels, series }: ChartSpec): Plot {
  const values = series.flatMap((only) => only.values.map((value) => value ?? 0));
  const total = values.reduce((sum, value) => sum + value);
  const percent = (value: number, digits: number): string => `${Number(((100 * value) / total).toFixed(digits))}%`;
  return {
    labels: [],
    legend: values.map((value, at) => [
      ...wrap(labels[at] ?? "", 20, 3),
      `${formatNumber(value)} (${percent(value, 1)})`,
    ]),
    width: PLOT_HEIGHT + 60,
    height: PLOT_HEIGHT + 60,
    data: { values: values.map((value, at) => ({ at, value, shown: value / total < 0.025 ? "" : percent(value, 0) })) },
    encoding: { theta: { field: "value", type: "quantitative", stack: true }, order: { field: "at" } },
    layer: [
      {
        mark: { type: "arc", outerRadius: PLOT_HEIGHT / 2, stroke: "white" },
        // The slices' white outline would cover most of a swatch.
        encoding: { color: colorBy("at", values.length, { symbolStrokeWidth: 0, symbolSize: 160 }) },
      },
      { mark: { type: "text", radius: PLOT_HEIGHT / 2 + 20, fontSize: 14 }, encoding: { text: { field: "shown" } } },
    ],
  };
}

function layOutAxes(spec: ChartSpec): Plot {
  const { kind, labels, series } = spec;
  const axis = planLabelAxis(spec);
  const isSideways = axis.kind === "sideways";
  const texts = "texts" in axis ? axis.texts : [];
  const barsInGroup = kind === "bar" ? series.length : 1;
  const rowHeight = Math.max(barsInGroup * 18, ...texts.map((lines) => lines.length * LINE_HEIGHT)) + 10;
  const height = isSideways
    ? Math.min(Math.max(labels.length * rowHeight, PLOT_HEIGHT / 2), MAX_SIDEWAYS_HEIGHT)
    : PLOT_HEIGHT;
  const points = series.flatMap(({ values }, index) =>
    values.map((value, at) => ({
      at: "positions" in axis ? axis.positions[at] : at,
      series: index,
      value,
      shown: value === null ? "" : formatNumber(value),
    })),
  );
  const barSize = (0.8 * (isSideways ? height : PLOT_WIDTH)) / (labels.length * barsInGroup);
  const showsValues =
    kind === "bar" && points.every(({ shown }) => barSize >= (isSideways ? 1 : widthInEms(shown)) * 11);
  const along = encodeLabels(axis, spec);
  const across = encodeValues(spec, showsValues ? (isSideways ? 0.12 : 0.06) : 0);
  const color = series.length > 1 ? colorBy("series", series.length) : undefined;
  return {
    labels: texts,
    legend: series.map(({ name }) => wrap(name, 14, 3)),
    width: PLOT_WIDTH,
    height,
    data: { values: points },
    encoding: {
      ...(isSideways ? { y: along, x: across } : { x: along, y: across }),
      ...(barsInGroup > 1 && { [isSideways ? "yOffset" : "xOffset"]: { field: "series", type: "nominal" } }),
    },
    layer: [...markData(spec, color), ...(showsValues ? [markValues(isSideways)] : [])],
  };
}
