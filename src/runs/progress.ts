import type { Signal } from "../db/signals.ts";
import { addressOf } from "../outbox/post.ts";
import type { Turn } from "./engine.ts";

/** Only a run that answers a message is shown at work. Nothing depends on this arriving. */
export function showProgress(
  { engine, run, replyTo }: Pick<Turn, "engine" | "run" | "replyTo">,
  step: Extract<Signal, { topic: "progress" }>["step"],
): void {
  if (run.kind !== "chat") return;
  engine.signals.publish({
    topic: "progress",
    runId: run.id,
    to: addressOf(run.session),
    userId: run.session.userId,
    replyTo,
    step,
  });
}
