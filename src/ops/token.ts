import { hash, randomBytes } from "node:crypto";
import { secretChanged } from "../audit/changes.ts";
import { recordEvent } from "../audit/events.ts";
import type { Db, Tx } from "../db/store.ts";
import { readValue, writeValue } from "../db/values.ts";

const key = "alerts token";

const audit = (tx: Tx, type: string, person?: string): Promise<void> =>
  recordEvent(tx, { type, person, detail: { changes: secretChanged("token") } });

/** Makes a token that can only post alerts, and ends the one before. Only its hash is kept. */
export async function issueAlertsToken(tx: Tx, by?: string): Promise<string> {
  const token = `alerts_${randomBytes(32).toString("base64url")}`;
  await writeValue(tx, key, hash("sha256", token));
  await audit(tx, "alerts_token_issued", by);
  return token;
}

export async function revokeAlertsToken(tx: Tx, by?: string): Promise<void> {
  const { count } = await tx.db.setting.deleteMany({ where: { key } });
  if (count > 0) await audit(tx, "alerts_token_revoked", by);
}

export async function isAlertsToken(db: Db, token: string): Promise<boolean> {
  return (await readValue(db, key)) === hash("sha256", token);
}
