import * as z from "zod";

/** For a record's schema. Deputy sets it, and ignores it when the record is posted again. */
export const warnings = z.array(z.string()).optional().describe("What is saved, but cannot work just now.");

export const withWarnings = <T extends object>(record: T, lines: string[]): T & { warnings?: string[] } =>
  lines.length > 0 ? { ...record, warnings: lines } : record;
