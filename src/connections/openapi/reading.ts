/** What parameters and bodies share in a document. */
import { type Json, objectOf } from "../../text/json.ts";
import { stringOf } from "../json-schema.ts";
import type { Style } from "./route.ts";

const COLLECTION_STYLES: Json = { ssv: "spaceDelimited", tsv: "tabDelimited", pipes: "pipeDelimited" };

export const described = (schema: unknown, { description }: Json): Json => ({
  ...objectOf(schema),
  ...(description !== undefined && { description }),
});

export function styleOf({ style: stated, explode, allowReserved }: Json, usual: string): Style {
  const style = stringOf(stated) ?? usual;
  return { style, explode: Boolean(explode ?? style === "form"), ...(allowReserved === true && { allowReserved }) };
}

/** Swagger 2's `collectionFormat`, in OpenAPI 3's words. */
export const collectionStyle = ({ collectionFormat }: Json): Json => ({
  style: COLLECTION_STYLES[String(collectionFormat)],
  explode: collectionFormat === "multi",
});
