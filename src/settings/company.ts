import { z } from "zod";

const statement = z.string().trim().max(5000).default("");
export const Statements = z.array(z.string().trim().min(1).max(1000)).max(100).default([]);

/** Stored as the setting `company`. */
export const Company = z.strictObject({
  name: z.string().trim().max(200).default(""),
  vision: statement,
  mission: statement,
  values: Statements,
  goals: Statements,
});

export type Company = z.output<typeof Company>;
