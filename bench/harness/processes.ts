// What some processes and their descendants use, from Linux's /proc. Elsewhere every figure is NaN.
import { readdirSync, readFileSync } from "node:fs";

const TICK_MS = 10;

/** A process may end at any moment. */
function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The fields after the command's name, which may hold spaces. */
const statOf = (pid: number): number[] => (read(pid, "stat").split(") ").at(-1) ?? "").split(" ").map(Number);

function sumOver(roots: number[], amount: (pid: number) => number): number {
  if (process.platform !== "linux") return Number.NaN;
  const all = readdirSync("/proc").map(Number).filter(Boolean);
  const parents = all.map((pid) => ({ pid, parent: statOf(pid)[1] }));
  const family = new Set(roots);
  for (const member of family) for (const { pid, parent } of parents) if (parent === member) family.add(pid);
  return [...family].reduce((sum, pid) => sum + amount(pid), 0);
}

/** Children that have ended count through their parents. */
export const cpuMsOf = (roots: number[]): number =>
  sumOver(roots, (pid) =>
    statOf(pid)
      .slice(11, 15)
      .reduce((sum, ticks) => sum + ticks * TICK_MS, 0),
  );

/** Proportional set size, which counts a shared page once. */
export const mibOf = (roots: number[]): number =>
  sumOver(roots, (pid) => Number(/^Pss: +(\d+)/m.exec(read(pid, "smaps_rollup"))?.[1] ?? 0) / 1024);
