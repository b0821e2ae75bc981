import extract from "../../src/documents/extract.ts";

/**
 * What `read` gives, without the cost of a process. One test of each format still uses `read`, which runs the bundle.
 * Not for PDFs: their parser adds globals, which later tests would find.
 */
export async function readHere(name: string, data: Uint8Array): Promise<string> {
  return (await extract({ document: { name, data }, options: {} })).text;
}
