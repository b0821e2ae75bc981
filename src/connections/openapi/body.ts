/** Writes a request's body. */
import { randomUUID } from "node:crypto";
import type { Streamed } from "../../input/bytes.ts";
import { isNested, isObject, type Json, printJson } from "../../text/json.ts";
import type { Upload, Uploads } from "../protocol.ts";
import { isForm, isJsonType, isMultipart, JSON_TYPE, typeToSend } from "./media-types.ts";
import type { Body, Field } from "./route.ts";
import { encoderFor, type Pair, pairsOf, printPair, repeated, textOf } from "./styles.ts";

interface Part {
  name: string;
  content: string | Streamed;
  mediaType?: string;
  fileName?: string;
}

export interface Written {
  mediaType: string;
  content: string | Streamed;
}

export function writeBody(body: Body, value: unknown, uploads: Uploads): Written {
  const { mediaType } = body;
  if (body.isFile) {
    const file = uploadAt(value, uploads);
    return { mediaType: typeToSend(mediaType, file.mediaType), content: file.data };
  }
  if (isJsonType(mediaType)) return { mediaType, content: printJson(value) };
  if (!isForm(mediaType) && !isMultipart(mediaType)) return { mediaType, content: textOf(value) };
  if (!isObject(value)) throw new Error("body must be an object of the form's fields");
  if (isMultipart(mediaType)) return writeParts(mediaType, partsOf(body, value, uploads));
  const pairs = Object.entries(value).flatMap(([name, inner]) => formPairs(name, fieldOf(body, name), inner));
  return { mediaType, content: pairs.map(printPair).join("&") };
}

const fieldOf = ({ fields }: Body, name: string): Field | undefined => fields?.find((field) => field.name === name);

function uploadAt(path: unknown, uploads: Uploads): Upload {
  const file = uploads.get(textOf(path));
  if (!file) throw new Error("expected the path of a file in the workspace");
  return file;
}

function formPairs(name: string, field: Field | undefined, value: unknown): Pair[] {
  if (field?.style) return pairsOf(name, field.style, value ?? "", encoderFor(field.style));
  const pairs = field
    ? contentsOf(field, value ?? "").map(({ content }): Pair => [name, content])
    : repeated(name, value);
  return pairs.map(([key, text]) => [key, encodeURIComponent(text)]);
}

/** A list is one value for each item, unless the field is said to be JSON. An object is JSON by default. */
function contentsOf({ mediaType }: Partial<Field>, value: unknown): { content: string; mediaType?: string }[] {
  if (mediaType && isJsonType(mediaType)) return [{ content: printJson(value), mediaType }];
  return [value].flat().map((item) => ({
    content: textOf(item),
    mediaType: isNested(item) ? JSON_TYPE : mediaType && typeToSend(mediaType, "text/plain"),
  }));
}

function partsOf(body: Body, fields: Json, uploads: Uploads): Part[] {
  return Object.entries(fields).flatMap(([name, value]): Part[] => {
    const field = fieldOf(body, name);
    if (value === null) return [];
    if (body.files.includes(name)) {
      return [value].flat().map((path) => {
        const file = uploadAt(path, uploads);
        return {
          name,
          content: file.data,
          fileName: file.name,
          mediaType: typeToSend(field?.mediaType, file.mediaType),
        };
      });
    }
    if (field?.style)
      return pairsOf(name, field.style, value, String).map(([key, content]) => ({ name: key, content }));
    return contentsOf(field ?? {}, value).map((part) => ({ name, ...part }));
  });
}

/** `FormData` cannot give a part a media type without making it a file. */
function writeParts(mediaType: string, parts: Part[]): Written {
  const boundary = randomUUID();
  const quoted = (text: string): string => `"${text.replace(/["\\\r\n]/g, encodeURIComponent)}"`;
  const pieces = parts.flatMap((part) => {
    const fileName = part.fileName ? `; filename=${quoted(part.fileName)}` : "";
    const type = part.mediaType ? `Content-Type: ${part.mediaType.replace(/[\r\n]/g, "")}\r\n` : "";
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(part.name)}${fileName}\r\n${type}\r\n`;
    return [head, part.content, "\r\n"];
  });
  const all = [...pieces, `--${boundary}--\r\n`].map((piece) =>
    typeof piece === "string" ? Buffer.from(piece) : piece,
  );
  return {
    mediaType: `${mediaType.replace(/;.*/, "")}; boundary=${boundary}`,
    content: {
      length: all.reduce((bytes, { length }) => bytes + length, 0),
      async *[Symbol.asyncIterator]() {
        for (const piece of all) yield* piece instanceof Uint8Array ? [piece] : piece;
      },
    },
  };
}
