// What Deputy and a sandbox's process say to each other. Each order gets one report.

export interface ScriptLimits {
  cpuMs: number;
  memoryMiB: number;
  calls: number;
  /** Of what it logs and returns. */
  outputChars: number;
  /** Of all its calls' arguments together, and again of all their results. */
  dataChars: number;
}

/** With the same answers, the same program always does the same. */
export interface Program {
  code: string;
  /** The names that `tools` lists. */
  tools: string[];
  /** Decides what `Math.random` gives. */
  seed: string;
  /** What the clock shows until the first answers. */
  nowMs: number;
}

export interface Request {
  name: string;
  json: string;
}

export interface Answer {
  text: string;
  isError: boolean;
}

export type Order =
  /** `rivals` is how many heavy scripts are computing. */
  | { kind: "start"; program: Program; limits: ScriptLimits; rivals: number }
  /** One answer for each request of the last pause, in their order. */
  | { kind: "answer"; answers: Answer[]; nowMs: number };

export type Report =
  /** It can do nothing more until these calls are answered. */
  | { kind: "paused"; requests: Request[] }
  | { kind: "returned"; logs: string; value?: string }
  | { kind: "failed"; logs: string; error: string; line?: number };
