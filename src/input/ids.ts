import { randomBytes } from "node:crypto";
import * as z from "zod";

/** An id that a user chooses. */
export const Id = z
  .string()
  .max(64)
  .regex(/^[a-z0-9][a-z0-9-]*$/, "expected lower-case letters, digits and dashes");

/** Short enough for a button's data and for a model to copy. */
export const newId = (): string => randomBytes(10).toString("hex");

/** Whether Deputy made the id up, so that it means nothing to a reader. */
export const isMadeUp = (id: string): boolean => /^[0-9a-f]{20}$/.test(id);
