import { z } from "zod";

/** ISO 8601 has a year 0, and an offset can carry 9999 into 10000. The database takes neither. */
export const isStorable = (time: Date): boolean => time.getUTCFullYear() >= 1 && time.getUTCFullYear() <= 9999;

export const Time = z.iso
  .datetime({ offset: true, abort: true })
  .refine((text) => isStorable(new Date(text)), "expected a year from 1 to 9999");
