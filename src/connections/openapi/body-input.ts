/** What an operation takes as its body, and how that is to be written. */
import { type Json, listOf, objectOf } from "../../text/json.ts";
import { stringOf } from "../json-schema.ts";
import { resolve, variantsOf } from "../references.ts";
import { bestType, FORM, isForm, isJsonType, isMultipart, isTextType, JSON_TYPE, MULTIPART } from "./media-types.ts";
import { collectionStyle, described, styleOf } from "./reading.ts";
import type { Body, Field } from "./route.ts";

export interface BodyInput {
  written: Body;
  schema: Json;
  required: boolean;
}

const FILE_PATH =
  "The path of a file in the workspace, as files_list gives it. The file's own name and bytes are sent.";

const BYTES = /^(image|audio|video)\/|octet-stream|pdf|zip/i;

const hasFormat = ({ contentEncoding, format }: Json): boolean => (contentEncoding ?? format) !== undefined;

const isBlank = (schema: unknown): boolean =>
  Object.keys(objectOf(schema)).every((keyword) => ["title", "description"].includes(keyword));

/** "file" if the schema is of raw bytes, "files" if of a list of them. Base64 is text, which the model gives itself. */
function fileKind(document: Json, schema: unknown): "file" | "files" | undefined {
  const isBytes = (node: unknown): boolean =>
    variantsOf(document, node).some((each) => {
      if (each.type === "file" || each.format === "binary") return true;
      if (hasFormat(each)) return false;
      if (typeof each.contentMediaType === "string") return !each.type || !isTextType(each.contentMediaType);
      // In 3.1, a schema that says nothing of its value stands for bytes.
      return isBlank(node) && String(document.openapi).startsWith("3.1");
    });
  if (isBytes(schema)) return "file";
  return variantsOf(document, schema).some(({ items }) => isBytes(items)) ? "files" : undefined;
}

export function requestBody(document: Json, body: Json): BodyInput | undefined {
  const content = objectOf(body.content);
  const mediaType = bestType(Object.keys(content));
  if (!mediaType) return undefined;
  return bodyOf(document, mediaType, resolve(document, content[mediaType]), body, Object.keys(content));
}

export function swaggerBody(document: Json, parameters: Json[], consumes: string[]): BodyInput | undefined {
  const whole = parameters.find((each) => each.in === "body");
  if (whole) return bodyOf(document, bestType(consumes) ?? JSON_TYPE, whole, whole, consumes);
  const fields = parameters.filter((each) => each.in === "formData");
  if (fields.length === 0) return undefined;
  const properties = Object.fromEntries(fields.map((field) => [field.name, field]));
  const encoding = Object.fromEntries(fields.map((field) => [field.name, collectionStyle(field)]));
  const required = fields.filter((field) => field.required).map((field) => field.name);
  const multipart =
    fields.some((field) => fileKind(document, field)) || (consumes.some(isMultipart) && !consumes.some(isForm));
  const media = { schema: { type: "object", properties, required }, encoding };
  return bodyOf(document, multipart ? MULTIPART : FORM, media, { required: required.length > 0 }, consumes);
}

/** `media` is the Media Type Object of `chosen`, and `owner` says whether the body is required and what it is for. */
function bodyOf(document: Json, chosen: string, media: Json, owner: Json, offered: string[]): BodyInput {
  const required = owner.required === true;
  const schema = described(media.schema, owner);
  if (isForm(chosen) || isMultipart(chosen))
    return { ...formOf(document, chosen, schema, objectOf(media.encoding)), required };

  const isAny = /^(\*|application)\/\*/.test(chosen);
  const variants = variantsOf(document, schema);
  const isBinary = variants.some(({ format, type }) => format === "binary" || type === "file");
  const isText = isTextType(chosen) || (variants.some(({ type }) => type === "string") && !BYTES.test(chosen));
  if (isBinary || !(isAny || isText)) {
    const written = { mediaType: offered.join(", "), isFile: true, files: [] };
    return { written, schema: { type: "string", description: FILE_PATH }, required };
  }
  const mediaType = isAny ? JSON_TYPE : chosen.replace("/*", "/plain");
  const written = { mediaType, files: [] };
  if (isJsonType(mediaType)) return { written, schema, required };
  const description = [`The body, as ${mediaType}.`, stringOf(owner.description), stringOf(media.example)]
    .filter(Boolean)
    .join(" ");
  return { written, schema: { type: "string", description }, required };
}

function formOf(document: Json, mediaType: string, schema: Json, encoding: Json): { written: Body; schema: Json } {
  const variants = variantsOf(document, schema);
  const declared = new Map(variants.flatMap(({ properties }) => Object.entries(objectOf(properties))));
  const fields = [...new Set([...declared.keys(), ...Object.keys(encoding)])].map((name): Field => {
    const stated = objectOf(encoding[name]);
    const hasStyle = (stated.style ?? stated.explode ?? stated.allowReserved) !== undefined;
    return hasStyle ? { name, style: styleOf(stated, "form") } : { name, mediaType: stringOf(stated.contentType) };
  });
  const path = { type: "string", description: FILE_PATH };
  const files = new Map<string, Json>();
  for (const [name, field] of isMultipart(mediaType) ? declared : []) {
    // Some documents call the file of a form a plain string.
    const isMistyped = name === "file" && objectOf(field).type === "string" && !hasFormat(objectOf(field));
    const kind = isMistyped ? "file" : fileKind(document, field);
    if (kind) files.set(name, kind === "file" ? path : { type: "array", items: path });
  }
  const written = { mediaType, files: [...files.keys()], fields };
  if (files.size === 0) return { written, schema };
  // The document's own schema would ask for a file's bytes, so the form is described afresh. Of alternatives, none is required.
  const hasAlternatives = variants.some(({ anyOf, oneOf }) => anyOf ?? oneOf);
  const required = hasAlternatives ? [] : variants.flatMap((variant) => listOf(variant.required));
  const properties = Object.fromEntries([...declared, ...files]);
  return { written, schema: { type: "object", description: schema.description, properties, required } };
}
