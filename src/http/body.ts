import { MIB, readAtMost } from "../input/bytes.ts";
import { Problem } from "../input/problem.ts";
import { checkDepth, storable } from "../input/storable.ts";
import { parseJson } from "../text/json.ts";
import { cleanJson } from "../text/text.ts";
import { receive, type WithReceived } from "../workspace/receive.ts";

const GROUPED = /^[1-9]\d{0,2}\.000$/;

export interface BodyOptions {
  /** 1 MiB by default. */
  maxBodyBytes?: number;
  /** Replace NUL and half a surrogate pair instead of refusing them, for a sender that cannot correct its text. */
  repairsText?: boolean;
  /** Keep every digit of a long number, for a body that holds a call's arguments or a tool's schema. */
  exactNumbers?: boolean;
  /** Let no schema take `200.000` for a number. In much of the world it means two hundred thousand. */
  refusesGrouping?: boolean;
}

export const readJson = async (request: Request, options: BodyOptions): Promise<unknown> =>
  jsonIn(await readBody(request, options.maxBodyBytes), options);

export const readBody = (request: Request, maxBodyBytes = MIB): Promise<Buffer> =>
  within(request, maxBodyBytes, () => readAtMost(request.body, maxBodyBytes));

/** For a caller who is known. A large body arrives on disk, at its sender's pace, and waits there for its turn. */
export const receiveBody = (request: Request, maxBodyBytes = MIB): Promise<WithReceived> =>
  within(request, maxBodyBytes, () => receive(request.body, maxBodyBytes, request.signal));

async function within<T>(request: Request, maxBodyBytes: number, read: () => Promise<T | undefined>): Promise<T> {
  const body = Number(request.headers.get("content-length")) > maxBodyBytes ? undefined : await read();
  if (!body) throw new Problem("too-large", `The body is larger than ${maxBodyBytes / MIB} MiB.`);
  return body;
}

/** An empty body is `{}`, so that a schema can name what is missing, or need nothing. */
export function jsonIn(bytes: Buffer, options: BodyOptions): unknown {
  const value = bytes.length === 0 ? {} : parseBody(bytes, options);
  if (!options.repairsText) return storable(value);
  checkDepth(value);
  return cleanJson(value);
}

export async function formIn(bytes: Buffer, headers: Headers): Promise<unknown> {
  const form = await new Response(bytes, { headers }).formData().catch(() => {
    throw new Problem("invalid", "The body is not multipart/form-data. With curl, give each file as -F file=@<path>.");
  });
  const fields: Record<string, unknown[]> = Object.create(null);
  for (const [name, part] of form) (fields[name] ??= []).push(part);
  return fields;
}

function parseBody(bytes: Buffer, { repairsText, exactNumbers, refusesGrouping }: BodyOptions): unknown {
  try {
    const text = new TextDecoder("utf-8", { fatal: !repairsText }).decode(bytes);
    if (refusesGrouping) return parseJson(text, (literal) => !GROUPED.test(literal));
    return exactNumbers ? parseJson(text) : JSON.parse(text);
  } catch (error) {
    throw new Problem(
      "invalid",
      `The body is not JSON: ${error instanceof SyntaxError ? error.message : "not UTF-8"}.`,
    );
  }
}
