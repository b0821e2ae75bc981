import { constants } from "node:os";

/** Resolves at the first SIGTERM or SIGINT. A second one ends the process at once. */
export function askedToStop(): Promise<NodeJS.Signals> {
  let asked = false;
  return new Promise((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT"] as const) {
      process.on(signal, () => {
        if (asked) process.exit(128 + constants.signals[signal]);
        asked = true;
        resolve(signal);
      });
    }
  });
}
