// `npm run test:faults` makes a short run with the queue on Postgres, and `npm run faults` one of any size.
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { check } from "./check/check.ts";
import { CORRUPTIONS } from "./corruptions.ts";
import { figuresOf } from "./figures.ts";
import { QUEUES } from "./fleet.ts";
import { faultRun, type Outcome } from "./run.ts";

const { FAULT_RUN } = process.env;
const whole = z.coerce.number().int().min(0);
const { queue: queues, ...size } = z
  .object({
    messages: whole.default(400),
    faults: whole.optional(),
    // Each messenger needs an owner and a member.
    people: whole.min(4).default(16),
    seed: whole.default(1),
    queue: z.array(z.enum(QUEUES)).default(["postgres"]),
  })
  .parse(JSON.parse(FAULT_RUN ?? "{}"));

function keep(outcome: Outcome): string {
  const file = join(mkdtempSync(join(tmpdir(), "deputy-faults-")), "run.json");
  writeFileSync(file, JSON.stringify(outcome));
  return `The history and the logs are in ${file}`;
}

describe.for(queues)(
  "a fleet under faults, with its queue on %s",
  { timeout: 600_000 + size.messages * 500 },
  (queue) => {
    let running: Promise<Outcome> | undefined;
    const run = () => (running ??= faultRun(size, queue, FAULT_RUN ? console.log : () => {}));

    it("keeps every guarantee", async () => {
      const outcome = await run();
      const breaches = check(outcome.history);
      if (FAULT_RUN) console.log(JSON.stringify({ queue, seed: size.seed, ...figuresOf(outcome), breaches }, null, 2));
      if (FAULT_RUN || Object.keys(breaches).length > 0) console.log(keep(outcome));
      expect(breaches, Object.keys(breaches).join(", ")).toEqual({});
    });

    it.for(CORRUPTIONS)("is found out if $what", async ({ breaks, corrupt }) => {
      const history = structuredClone((await run()).history);
      corrupt(history);
      expect(Object.keys(check(history))).toContain(breaks);
    });
  },
);
