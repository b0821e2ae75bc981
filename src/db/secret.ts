import { deriveKey } from "../config/cipher.ts";
import type { Db } from "./store.ts";
import { readValue } from "./values.ts";

const derive = (secret: string, purpose: string): string => Buffer.from(deriveKey(secret, purpose)).toString("hex");

/** What the database keeps of `DEPUTY_SECRET`, under the setting `secret`. */
export const secretMark = (secret: string): string => derive(secret, "install fingerprint");

/** Consent to replace the database's secret with this one. It is good for no other, so it is harmless if left set. */
export const adoptionCode = (secret: string): string => derive(secret, "adoption").slice(0, 12);

export const storedMark = (db: Db): Promise<unknown> => readValue(db, "secret");

export async function isOtherSecret(db: Db, secret: string): Promise<boolean> {
  return ((await storedMark(db)) ?? secretMark(secret)) !== secretMark(secret);
}
