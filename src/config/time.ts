import { z } from "zod";

/** ISO 8601 has a year 0, which Postgres refuses. */
export const Time = z.iso
  .datetime({ offset: true })
  .refine((text) => !(Date.parse(text) < Date.parse("0001-01-01")), "expected a year from 1 on");
