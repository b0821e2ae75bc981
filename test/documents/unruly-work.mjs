import { existsSync, readFileSync, writeFileSync } from "node:fs";

export default function work({ act, pidFile }) {
  if (act === "be killed once" && existsSync(pidFile)) return "done";
  if (pidFile) writeFileSync(pidFile, String(process.pid));
  if (act === "tell") return Object.keys(process.env);
  if (act === "tell rank") return readFileSync("/proc/self/oom_score_adj", "utf8").trim();
  if (act?.startsWith("be killed")) process.kill(process.pid, "SIGKILL");
  if (act === "throw") throw new TypeError("a bug");
  const kept = [];
  for (;;) {
    if (act === "fill buffers") kept.push(Buffer.alloc(2 ** 20, 1));
    if (act === "fill the heap") kept.push(Array.from({ length: 10_000 }, Math.random));
  }
}
