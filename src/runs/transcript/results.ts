// How much of a tool's result reaches the model.
import { cutJson } from "../../text/cut-json.ts";

const MAX_RESULT_BYTES = 50_000;
const THE_REST = "For the rest, ask for less at a time, or call the tool from a script if you can run one.";
/** The status and headers that a REST call's result begins with. */
const HTTP_HEAD = /^HTTP \d{3}\n(?:(?:link|location|retry-after): .*\n)*/;

export const bodyOf = (result: string): string => result.replace(HTTP_HEAD, "");

/** What it gives fits, so cutting that again changes nothing. */
export function cutResult(result: string, maxBytes = MAX_RESULT_BYTES, advice = THE_REST): string {
  const bytes = Buffer.byteLength(result);
  if (bytes <= maxBytes) return result;
  const note = (kept: number): string => `\n[Cut here: this is the first ${kept} of ${bytes} bytes. ${advice}]`;
  const room = new Uint8Array(maxBytes - Buffer.byteLength(note(maxBytes)));
  const { read, written } = new TextEncoder().encodeInto(result, room);
  return cutJsonResult(result, maxBytes, advice) ?? result.slice(0, read) + note(written);
}

/** Nothing, unless the result is JSON. */
export function cutJsonResult(result: string, maxBytes: number, advice = THE_REST): string | undefined {
  const body = bodyOf(result);
  const head = result.slice(0, result.length - body.length);
  const json = cutJson(body, maxBytes - Buffer.byteLength(head), advice);
  return json && head + json;
}
