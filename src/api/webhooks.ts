import * as z from "zod";
import { anyone, bearerToken } from "../http/access.ts";
import { jsonIn, readBody } from "../http/body.ts";
import { refuse } from "../http/refusals.ts";
import { ById, route } from "../http/route.ts";
import { createThrottle } from "../http/throttle.ts";
import { MIB } from "../input/bytes.ts";
import { type JobRow, webhookOf } from "../jobs/job.ts";
import { takeEvent } from "../jobs/webhooks/events.ts";
import { type Delivery, SCHEMES } from "../jobs/webhooks/schemes.ts";
import { secretOf } from "../jobs/webhooks/secret.ts";

const MAX_EVENT_BODY_BYTES = 4 * MIB;

const throttled = createThrottle("events");

/** Unless told otherwise, GitHub sends its JSON as the one field of a form. */
function eventIn({ body }: Delivery): unknown {
  const field = body.toString("utf8", 0, 8) === "payload=" && new URLSearchParams(body.toString()).get("payload");
  return jsonIn(field ? Buffer.from(field) : body, { repairsText: true, exactNumbers: true });
}

export const webhookRoutes = [
  route({
    method: "POST",
    path: "/webhooks/:id",
    summary: "Send an event to the job with this id. It takes the job's own secret, and no API token",
    access: anyone,
    params: ById,
    response: z.object({ status: z.enum(["queued", "duplicate", "ignored"]) }),
    status: 202,
    async handle({ services, params, request }) {
      const { store } = services;
      const delivery = {
        headers: request.headers,
        bearer: bearerToken(request),
        body: await readBody(request, MAX_EVENT_BODY_BYTES),
      };
      // The lookup waits its turn too, or a burst would fill the pool ahead of people's messages.
      return throttled(delivery.body.length, async () => {
        const [job] = await store.hot.$queryRaw<JobRow[]>`SELECT * FROM jobs WHERE id = ${params.id}`;
        const webhook = job && webhookOf(job);
        const secret = job && (await secretOf(services, job));
        // One answer for all, so that it does not tell which jobs exist.
        if (!job || !webhook || !secret || !SCHEMES[webhook.scheme].verify(delivery, secret, store.now()))
          return refuse(401, "No job at this address accepts that signature or secret. Check the job's scheme too.");
        return { status: await takeEvent(services, job, webhook, delivery, eventIn(delivery)) };
      });
    },
  }),
];
