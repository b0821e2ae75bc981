import * as z from "zod";

const MAX_LABELS = 5000;
const MAX_POINTS = 20_000;
const MAX_SERIES = 10;
const MAX_SLICES = 20;
const MAX_TEXT_CHARS = 200;
const MAX_MAGNITUDE = 1e100;

const Fields = z.object({
  kind: z.enum(["bar", "stacked", "line", "area", "scatter", "pie"]),
  title: z.string().optional(),
  x: z.string().optional(),
  y: z.string().optional(),
  labels: z.array(z.preprocess((label) => (typeof label === "number" ? String(label) : label), z.string())),
  series: z.array(z.object({ name: z.string(), values: z.array(z.number().nullable()) })),
});

/**
 * Data only: nothing in it is ever read as a URL or an expression. `x` and `y` title the axes of labels and values,
 * `stacked` is a bar chart, and null is a gap. Limits are a refinement to keep them out of every prompt.
 */
export const ChartSpec = Fields.superRefine((spec, context) => {
  const fault = findFault(spec);
  if (fault) context.addIssue({ code: "custom", path: [fault[0]], message: fault[1] });
});
export type ChartSpec = z.output<typeof Fields>;

export function textsOf({ title = "", x = "", y = "", labels, series }: ChartSpec): string[] {
  return [title, x, y, ...labels, ...series.map(({ name }) => name)];
}

function findFault(spec: ChartSpec): [field: keyof ChartSpec, message: string] | undefined {
  const { kind, labels, series } = spec;
  if (labels.length < 1 || labels.length > MAX_LABELS) return ["labels", `give 1 to ${MAX_LABELS} labels`];
  if (series.length < 1 || series.length > MAX_SERIES) return ["series", `give 1 to ${MAX_SERIES} series`];
  if (labels.length * series.length > MAX_POINTS) return ["series", `give at most ${MAX_POINTS} values in all`];
  if (textsOf(spec).some((text) => text.length > MAX_TEXT_CHARS)) {
    return ["labels", `keep each label, name and title within ${MAX_TEXT_CHARS} characters`];
  }
  const uneven = series.find(({ values }) => values.length !== labels.length);
  if (uneven) {
    return [
      "series",
      `"${uneven.name}" has ${uneven.values.length} values for ${labels.length} labels; use null for a gap`,
    ];
  }
  const numbers = series.flatMap(({ values }) => values).filter((value) => value !== null);
  if (numbers.length === 0) return ["series", "give at least one number"];
  if (numbers.some((value) => Math.abs(value) > MAX_MAGNITUDE))
    return ["series", `keep values within ±${MAX_MAGNITUDE}`];
  if (kind !== "pie") return undefined;
  if (series.length > 1 || labels.length > MAX_SLICES) {
    return ["kind", `a pie shows one series of at most ${MAX_SLICES} values; use a bar chart`];
  }
  if (Math.min(...numbers) < 0 || Math.max(...numbers) === 0) {
    return ["kind", "a pie cannot show negative values, or only zeros; use a bar chart"];
  }
  return undefined;
}
