import { constants, getPriority, setPriority } from "node:os";

/** Lowers a process's priority by so many steps of `nice`. It can never be raised again. */
export function giveWay(pid: number, steps: number): void {
  try {
    setPriority(pid, Math.min(getPriority(pid) + steps, constants.priority.PRIORITY_LOW));
  } catch {
    // It has ended, which its sandbox reports.
  }
}
