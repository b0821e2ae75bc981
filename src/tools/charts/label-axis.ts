import type { ChartSpec } from "./spec.ts";
import { widthInEms, wrap } from "./text.ts";

export const PLOT_WIDTH = 600;
export const FONT_SIZE = 13;
export const LINE_HEIGHT = 16;
const MAX_NAMED_BARS = 60;
const MAX_SLANTED_LABELS = 16;
const ISO_DATE = /^\d{4}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?)?$/;
const NUMBER = /^-?(0|[1-9]\d{0,30})(\.\d+)?(e[+-]?\d\d?)?$/;

/** How the labels are placed: to scale if they are numbers or dates, and otherwise evenly, in the order given. */
export type LabelAxis =
  | { kind: "quantitative" | "temporal"; positions: number[] }
  | { kind: "level" | "slanted" | "sideways"; texts: string[][]; every: number };

export function planLabelAxis({ kind, labels }: ChartSpec): LabelAxis {
  const isBars = kind === "bar" || kind === "stacked";
  if (!isBars && labels.length > 1) {
    const positions = labels.map(Number);
    // Versions 1.9 and 1.10, or weeks 52 and 1, only look like numbers. A line through them keeps their order.
    const rises = positions.every((position, at) => position > (positions[at - 1] ?? Number.NEGATIVE_INFINITY));
    if ((rises || kind === "scatter") && labels.every((label) => NUMBER.test(label)))
      return { kind: "quantitative", positions };
    // Offsets are dropped, so that the axis shows the clock times that were given.
    const times = labels.map((label) =>
      ISO_DATE.test(label) ? Date.parse(label.replace(/[+-]\d\d:\d\d$/, "")) : Number.NaN,
    );
    if (!times.some(Number.isNaN)) return { kind: "temporal", positions: times };
  }
  const room = PLOT_WIDTH / labels.length / FONT_SIZE - 0.4;
  const fits = (label: string): boolean =>
    label.split(" ").every((word) => widthInEms(word) <= room) && wrap(label, room).length <= 2;
  if (labels.every(fits)) return { kind: "level", texts: labels.map((label) => wrap(label, room)), every: 1 };
  if (isBars && labels.length <= MAX_NAMED_BARS && !labels.every((label) => /^\d[\d:./ -]*$/.test(label))) {
    return { kind: "sideways", texts: labels.map((label) => wrap(label, 22, 3)), every: 1 };
  }
  const every = Math.ceil(
    labels.length / (labels.length <= 2 * MAX_SLANTED_LABELS ? labels.length : MAX_SLANTED_LABELS),
  );
  return { kind: "slanted", texts: labels.map((label) => wrap(label, 18, 1)), every };
}
