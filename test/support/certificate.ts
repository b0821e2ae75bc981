import { writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import { generate } from "selfsigned";
import { tempFolder } from "./database.ts";

const SUBJECT = [
  { name: "commonName", value: "Shop" },
  { name: "organizationName", value: "Acme" },
];

/** A self-signed certificate for a host name or an address, good for 30 days. `file` holds it and its key. */
export async function makeCertificate(host: string): Promise<{ key: string; cert: string; file: string }> {
  const { private: key, cert } = await generate(SUBJECT, {
    keyType: "ec",
    algorithm: "sha256",
    notAfterDate: new Date(Date.now() + 30 * 86_400_000),
    extensions: [
      { name: "basicConstraints", cA: true },
      { name: "subjectAltName", altNames: [isIP(host) ? { type: 7, ip: host } : { type: 2, value: host }] },
    ],
  });
  const file = join(tempFolder(), "certificate.pem");
  writeFileSync(file, `${key}\n${cert}\n`);
  return { key, cert, file };
}
