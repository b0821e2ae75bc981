import { Problem } from "../../input/problem.ts";
/** A fault stops something from working. A warning is a risk or a limit that may be intended. */
export type Finding = { level: "ok"; text: string } | { level: "warning" | "fault"; text: string; fix?: string };

export const ok = (text: string): Finding => ({ level: "ok", text });
export const warning = (text: string, fix?: string): Finding => ({ level: "warning", text, fix });
export const fault = (text: string, fix?: string): Finding => ({ level: "fault", text, fix });

/** Any error but a `Problem` is thrown on. */
export function faultOf(error: unknown, prefix = "", fix?: string): Finding {
  if (error instanceof Problem) return fault(prefix + error.message, fix);
  throw error;
}
