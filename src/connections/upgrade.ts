/** Version 0.1.0 stored addresses in clear, and encrypted only their named secrets. SQL cannot encrypt them, so each start does. */
import * as z from "zod";
import type { Cipher } from "../config/cipher.ts";
import type { Db } from "../db/store.ts";
import { objectOf, parseJson } from "../text/json.ts";
import { addressOf, mapNamedSecrets } from "./address.ts";
import { columnsOf, findRow } from "./rows.ts";
import { Credentials, KINDS } from "./schemas.ts";
import { outlineOf, seal } from "./sealing.ts";

const NamedSecrets = z.object({ address: z.record(z.string(), z.string()) });

const isInClear = (definition: unknown): boolean => KINDS.some((kind) => kind in objectOf(definition));

export async function sealClearAddresses(db: Db, cipher: Cipher): Promise<void> {
  for (const { id, definition } of await db.connection.findMany({ select: { id: true, definition: true } })) {
    const row = isInClear(definition) && (await findRow(db, id));
    // Another process may have sealed or saved it meanwhile, here and below.
    if (!row || !isInClear(row.definition)) continue;
    const { definition: masked, listing } = outlineOf(row);
    const plain = row.credentials === null ? {} : await cipher.open(row.credentials).then(parseJson, () => undefined);
    const secrets = NamedSecrets.safeParse(plain).data?.address;
    const sealed = await seal(cipher, {
      id,
      listing,
      definition: mapNamedSecrets(masked, (mask, place) => secrets?.[place] ?? mask),
      credentials: Credentials.optional().parse(plain),
      // What its cards were drawn for, so those that wait still count.
      target: addressOf(masked),
    });
    await db.connection.updateMany({ where: { id, credentials: row.credentials }, data: columnsOf(sealed) });
  }
}
