import { hash } from "node:crypto";
import type { Db } from "../db/store.ts";
import { nameOfPerson, oneLine } from "../decisions/lines.ts";
import { isMadeUp } from "../input/ids.ts";
import { type Button, type Card, code, field, type Line } from "../outbox/card.ts";
import type { Address } from "../outbox/channel.ts";
import { revealed } from "../text/invisible.ts";
import { describeNext, describeRecipient, gistOf, type JobRow, recipientOf, statusOf } from "./job.ts";
import { describeSchedule } from "./schedule.ts";

export type JobVerb = "pause" | "resume" | "run" | "delete" | "undo" | "secret";

/** Stands for a job in a button, whose data is too short for the longest id. */
export const handleOf = ({ id }: Pick<JobRow, "id">): string => hash("sha256", id, "base64url");

export const jobButton = (label: string, verb: JobVerb, job: JobRow): Button => ({
  label,
  action: `job-${verb}:${handleOf(job)}`,
  style: verb === "delete" ? "danger" : undefined,
});

export const jobCardKey = (job: JobRow): string => `job:${job.id}:${job.createdAt.getTime()}`;

/** Gives the id only if someone chose it. The card itself quotes the prompt. */
export const jobTitle = ({ id }: JobRow, news?: string): string =>
  ["Job", !isMadeUp(id) && id, news].filter(Boolean).join(" ");

/** Who gets its answers, for its creator to read. */
export async function nameRecipient(db: Db, job: JobRow): Promise<string> {
  const to = recipientOf(job);
  return typeof to === "string" ? nameOfPerson(db, to) : (describeRecipient(job) ?? "you alone");
}

/** `at` is where the card shows. Deputy keeps no group's name, so any other is told apart by its id. */
async function detailsOf(db: Db, job: JobRow, at?: Address): Promise<Line[]> {
  const agent = await db.agent.findUnique({ where: { id: job.agentId }, select: { label: true } });
  const postsHere = job.audience === "group" && job.channel === at?.channel && job.chat === at.chat;
  return [
    field("When", describeSchedule(job)),
    ...(job.webhookScheme ? [] : [field("Time zone", job.timezone)]),
    field("Agent", oneLine(agent?.label ?? job.agentId)),
    field("For", postsHere ? "this group" : await nameRecipient(db, job)),
    describeNext(job),
  ];
}

export async function jobCard(db: Db, job: JobRow): Promise<Card> {
  const toggle = {
    active: [jobButton("Pause", "pause", job)],
    paused: [jobButton("Resume", "resume", job)],
    finished: [],
    failed: [],
  }[statusOf(job)];
  return {
    title: jobTitle(job),
    verbatim: true,
    lines: [gistOf(job, 300), ...(await detailsOf(db, job))],
    buttons: [
      [...toggle, jobButton("Run now", "run", job), jobButton("Delete", "delete", job)],
      ...(job.webhookScheme ? [[jobButton("New secret", "secret", job)]] : []),
    ],
  };
}

export const announcementKey = (job: JobRow, revision: number): string => `${jobCardKey(job)}:${revision}`;

/** Deputy says this itself, because a model might not. */
export async function announcement(
  db: Db,
  job: JobRow,
  at: Address | undefined,
  saidBack: string[] = [],
): Promise<Card> {
  return {
    title: jobTitle(job, job.previous ? "changed" : "scheduled"),
    verbatim: true,
    lines: [code(revealed(job.prompt)), ...(await detailsOf(db, job, at)), ...saidBack],
    buttons: [[{ label: "Undo", action: `job-undo:${handleOf(job)}:${job.revision}` }]],
  };
}
