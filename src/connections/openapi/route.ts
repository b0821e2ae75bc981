import * as z from "zod";

export const Slot = z.object({
  /** The argument that fills it. */
  key: z.string(),
  name: z.string(),
  in: z.enum(["path", "query", "header", "cookie"]),
  style: z.string(),
  explode: z.boolean(),
});
export type Slot = z.output<typeof Slot>;

/** How a tool's arguments become a request. */
export const Route = z.object({
  method: z.string(),
  baseUrl: z.string(),
  path: z.string(),
  slots: z.array(Slot),
  /** `files` names the parts of a multipart body that are sent as files. */
  body: z.object({ mediaType: z.string(), files: z.array(z.string()) }).optional(),
});
export type Route = z.output<typeof Route>;

/** `{name}` in a path or in a server's URL. */
export const PLACEHOLDER = /\{([^{}]+)\}/g;
