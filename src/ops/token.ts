import { hash, randomBytes } from "node:crypto";
import { recordEvent } from "../audit/events.ts";
import type { Db, Tx } from "../db/store.ts";
import { readValue, writeValue } from "../db/values.ts";

const key = "alerts token";

/** Makes a token that can only post alerts, and ends the one before. Only its hash is kept. */
export async function issueAlertsToken(tx: Tx, by?: string): Promise<string> {
  const token = `alerts_${randomBytes(32).toString("base64url")}`;
  await writeValue(tx, key, hash("sha256", token));
  await recordEvent(tx, { type: "alerts_token_issued", person: by });
  return token;
}

export async function revokeAlertsToken(tx: Tx, by?: string): Promise<void> {
  const { count } = await tx.db.setting.deleteMany({ where: { key } });
  if (count > 0) await recordEvent(tx, { type: "alerts_token_revoked", person: by });
}

export async function isAlertsToken(db: Db, token: string): Promise<boolean> {
  return (await readValue(db, key)) === hash("sha256", token);
}
