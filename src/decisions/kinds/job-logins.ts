// A job whose answers others will see uses its creator's logins only once they have confirmed that, for this version of it.
import * as z from "zod";
import { recordEvent } from "../../audit/events.ts";
import { Problem } from "../../input/problem.ts";
import { code, field } from "../../outbox/card.ts";
import { revealed } from "../../text/invisible.ts";
import type { Kind } from "../kind.ts";
import { nameOfJob } from "../lines.ts";

const Payload = z.object({
  job: z.object({ id: z.string(), createdAt: z.iso.datetime(), revision: z.int() }),
  prompt: z.string(),
  schedule: z.string(),
  /** Who sees its answers, in words. */
  readers: z.string(),
  connections: z.array(z.string()),
});

export const jobLogins: Kind<z.output<typeof Payload>> = {
  name: "job login",
  payload: Payload,

  draw: (_db, { id, payload: { job, prompt, schedule, readers, connections } }) => ({
    title: "Confirmation needed",
    verbatim: true,
    lines: [
      `May the job ${nameOfJob({ id: job.id, prompt })} use your own account on ${connections.join(", ")}? Until you confirm, it runs without.`,
      code(revealed(prompt)),
      field("When", schedule),
      field("Answers seen by", readers),
    ],
    buttons: [
      [
        { label: "Confirm", action: `job-login:${id}`, style: "primary" },
        { label: "Deny", action: `no-job-login:${id}`, style: "danger" },
      ],
    ],
  }),

  choices: {
    "job-login": {
      async settle({ tx, decision: { payload }, by }) {
        const { job, connections } = payload;
        const { count } = await tx.db.job.updateMany({ where: job, data: { logins: connections } });
        if (count === 0) throw new Problem("conflict", "The job has been changed or deleted since.");
        const detail = { job: job.id, connections };
        await recordEvent(tx, { type: "job_logins_confirmed", person: by.personId, detail });
        return { status: "approved", outcome: `Confirmed by ${by.name}.` };
      },
    },
    "no-job-login": { settle: async ({ by }) => ({ status: "denied", outcome: `Denied by ${by.name}.` }) },
  },
};
