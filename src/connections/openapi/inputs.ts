import { type Json, listOf, objectOf } from "../../text/json.ts";
import { resolve, variantsOf } from "../references.ts";
import { HEADER_VALUE } from "../schemas.ts";
import { type BodyInput, requestBody, swaggerBody } from "./body-input.ts";
import { bestType, isJsonType, JSON_TYPE } from "./media-types.ts";
import { collectionStyle, described, styleOf } from "./reading.ts";
import { Slot } from "./route.ts";

/** What an operation takes, the same from OpenAPI 3 and from Swagger 2. */
export interface Inputs {
  parameters: (Omit<Slot, "key"> & { schema: Json; required: boolean })[];
  body?: BodyInput;
  accept?: string;
}

export function inputsOf(document: Json, pathItem: Json, operation: Json): Inputs {
  const declared = [...listOf(pathItem.parameters), ...listOf(operation.parameters)].map((each) =>
    resolve(document, each),
  );
  // An operation's parameter replaces its path's.
  const all = [...new Map(declared.map((each) => [JSON.stringify([each.in, each.name]), each])).values()];
  const swagger = document.swagger !== undefined;
  return {
    parameters: all.flatMap((each) => parameterOf(each, swagger)),
    body: swagger
      ? swaggerBody(document, all, listOf(operation.consumes ?? document.consumes).map(String))
      : requestBody(document, resolve(document, operation.requestBody)),
    accept: acceptOf(document, operation),
  };
}

function parameterOf(parameter: Json, swagger: boolean): Inputs["parameters"] {
  const place = Slot.shape.in.safeParse(parameter.in).data;
  if (!place || typeof parameter.name !== "string") return [];
  const [mediaType, media] = Object.entries(objectOf(parameter.content))[0] ?? [];
  const stated = swagger
    ? collectionStyle(parameter)
    : mediaType && isJsonType(mediaType)
      ? { style: "json" }
      : parameter;
  const style = styleOf(stated, place === "query" || place === "cookie" ? "form" : "simple");
  // Swagger 2 writes a parameter's schema on the parameter itself.
  const schema = described(parameter.schema ?? objectOf(media).schema ?? (swagger ? parameter : {}), parameter);
  return [
    { name: parameter.name, in: place, ...style, schema, required: place === "path" || parameter.required === true },
  ];
}

function acceptOf(document: Json, operation: Json): string | undefined {
  const successes = Object.entries(objectOf(operation.responses)).filter(([status]) => status.startsWith("2"));
  const offered = document.swagger
    ? listOf(operation.produces ?? document.produces).map(String)
    : successes.flatMap(([, response]) =>
        variantsOf(document, response).flatMap(({ content }) => Object.keys(objectOf(content))),
      );
  const best = bestType(offered.filter((type) => HEADER_VALUE.test(type) && !type.includes("*")));
  return best === JSON_TYPE ? undefined : best;
}
