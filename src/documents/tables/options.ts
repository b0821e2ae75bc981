import * as z from "zod";

/** The second argument of `files.rows`. But for `sheet`, each is named by the error that it settles. */
export const RowsOptions = z.strictObject({
  sheet: z.union([z.string(), z.int().min(1)]).optional(),
  /** The header's row, from 1. With 0, there is none. */
  header: z.int().min(0).optional(),
  decimal: z.enum([".", ","]).optional(),
  dates: z.enum(["dmy", "mdy", "ymd"]).optional(),
  /** Columns to leave as they are written. */
  text: z.array(z.string()).optional(),
});
export type RowsOptions = z.output<typeof RowsOptions>;
