// Scripts give way to replies. Priorities are in steps of `nice`, and one that was lowered can never be raised again.
import { constants, getPriority, setPriority } from "node:os";

/** For a script that has computed for a while. It goes further for each rival, so a crowd weighs little more than one. */
const HEAVY_STEPS = 10;
const STEPS_PER_RIVAL = 5;
/** For one that begins beside a heavy one. Much lower, and a small script would starve on a busy machine. */
const NEWCOMER_STEPS = 9;

const usual = getPriority();

export const lowerHeavy = (pid: number, rivals: number): void => lower(pid, HEAVY_STEPS + rivals * STEPS_PER_RIVAL);

export const lowerNewcomer = (pid: number): void => lower(pid, NEWCOMER_STEPS);

export const isHeavy = (pid: number): boolean => stepsDown(pid) >= HEAVY_STEPS;

export function stepsDown(pid: number): number {
  try {
    return getPriority(pid) - usual;
  } catch {
    // It has ended, which its sandbox reports.
    return 0;
  }
}

function lower(pid: number, steps: number): void {
  try {
    setPriority(pid, Math.min(usual + steps, constants.priority.PRIORITY_LOW));
  } catch {
    // As above.
  }
}
