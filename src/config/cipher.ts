import { hash, hkdfSync, timingSafeEqual } from "node:crypto";
import { compactDecrypt } from "jose/jwe/compact/decrypt";
import { CompactEncrypt } from "jose/jwe/compact/encrypt";

/** Each use of `DEPUTY_SECRET` gets a key of its own, so that one kind of signature never passes for another. */
export function deriveKey(secret: string, purpose: string): Uint8Array<ArrayBuffer> {
  return new Uint8Array(hkdfSync("sha256", secret, "deputy", purpose, 32));
}

/** Takes the same time wherever two secrets differ, and whatever their lengths. */
export function sameSecret(given: string, expected: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", expected, "buffer"));
}

/** Encrypts credentials for storage. */
export interface Cipher {
  seal(plain: string): Promise<string>;
  /** Throws if the text was altered or sealed under another secret. */
  open(sealed: string): Promise<string>;
}

export function createCipher(secret: string): Cipher {
  const key = deriveKey(secret, "credentials");
  return {
    seal: (plain) =>
      new CompactEncrypt(Buffer.from(plain)).setProtectedHeader({ alg: "dir", enc: "A256GCM" }).encrypt(key),
    open: async (sealed) => Buffer.from((await compactDecrypt(sealed, key)).plaintext).toString(),
  };
}
