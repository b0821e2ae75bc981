/** A webhook's address and secret. The secret is shown once, to the job's creator, and stored encrypted. */
import { randomBytes } from "node:crypto";
import { secretChanged } from "../../audit/changes.ts";
import { recordEvent } from "../../audit/events.ts";
import { createCipher } from "../../config/cipher.ts";
import type { Config } from "../../config/environment.ts";
import type { Tx } from "../../db/store.ts";
import { chatOfRoot } from "../../decisions/lifecycle.ts";
import { nameOfJob } from "../../decisions/lines.ts";
import { newId } from "../../input/ids.ts";
import { Problem } from "../../input/problem.ts";
import { code, field, notice } from "../../outbox/card.ts";
import type { Address } from "../../outbox/channel.ts";
import { cardTo, post, SECRET_CARD } from "../../outbox/post.ts";
import { creatorOf, type JobRow, webhookOf } from "../job.ts";
import { SCHEMES } from "./schemes.ts";

export interface Install {
  config: Config;
  /** Where Deputy is reached, with no slash at the end. */
  ownUrl(): string;
}

export const webhookUrl = (install: Install, { id }: JobRow): string => `${install.ownUrl()}/webhooks/${id}`;

/** 48 hex digits are also the base64 that Standard Webhooks expects, and need escaping nowhere. */
const newSecret = (): string => `whsec_${randomBytes(24).toString("hex")}`;

/** Nothing if it has none, or `DEPUTY_SECRET` has been replaced since. */
export async function secretOf({ config }: Install, { webhookSecret }: JobRow): Promise<string | undefined> {
  if (!webhookSecret) return undefined;
  return createCipher(config.DEPUTY_SECRET)
    .open(webhookSecret)
    .catch(() => undefined);
}

export const lacksSecret = (job: JobRow): boolean => job.webhookScheme !== null && job.webhookSecret === null;

/** Gives the job a secret, and ends the one before. Some senders, such as Sentry, choose it themselves. */
export async function issueSecret(tx: Tx, { config }: Install, job: JobRow, secret = newSecret()): Promise<string> {
  if (!job.webhookScheme) throw new Problem("conflict", `The job ${nameOfJob(job)} does not run on a webhook.`);
  const webhookSecret = await createCipher(config.DEPUTY_SECRET).seal(secret);
  await tx.db.job.updateMany({ where: { id: job.id }, data: { webhookSecret } });
  const detail = { job: job.id, changes: secretChanged("secret") };
  await recordEvent(tx, { type: "job_secret_issued", person: creatorOf(job), detail });
  return secret;
}

/** Sends a new secret to the job's creator in private. If that fails, they hear of it at `askedAt`. */
export async function sendSecret(tx: Tx, install: Install, job: JobRow, askedAt?: Address): Promise<void> {
  const to = await chatOfRoot(tx.db, job.root);
  if (!to)
    throw new Problem("conflict", "webhook: its secret goes to a person's private chat, and the caller has none.");
  const secret = await issueSecret(tx, install, job);
  const scheme = webhookOf(job)?.scheme;
  const local = "Only this machine can reach that address, until an owner sets DEPUTY_PUBLIC_URL.";
  const lines = [
    field("Address", webhookUrl(install, job)),
    code(secret),
    ...(scheme ? [SCHEMES[scheme].setUp] : []),
    ...(install.config.DEPUTY_PUBLIC_URL ? [] : [local]),
  ];
  const undelivered = `The secret of the job ${nameOfJob(job)} could not be sent. Send me /jobs in private, and tap New secret.`;
  await post(tx, {
    ...cardTo(to, { title: `The webhook and secret of job ${nameOfJob(job)}`, lines }),
    cardKey: `${SECRET_CARD}${newId()}`,
    fallback: askedAt && { to: askedAt, card: notice(undelivered) },
  });
}
