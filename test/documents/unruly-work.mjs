import { writeFileSync } from "node:fs";

export default function work({ act, pidFile }) {
  if (pidFile) writeFileSync(pidFile, String(process.pid));
  if (act === "tell") return Object.keys(process.env);
  if (act === "throw") throw new TypeError("a bug");
  const kept = [];
  for (;;) {
    if (act === "fill buffers") kept.push(Buffer.alloc(2 ** 20, 1));
    if (act === "fill the heap") kept.push(Array.from({ length: 10_000 }, Math.random));
  }
}
