import { hash } from "node:crypto";
import { type Button, type Card, code, field, type Line } from "../outbox/card.ts";
import { revealed } from "../text/invisible.ts";
import { describeNext, describeRecipient, gistOf, type JobRow, statusOf } from "./job.ts";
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

const detailsOf = (job: JobRow): Line[] => [
  field("When", describeSchedule(job)),
  ...(job.webhookScheme ? [] : [field("Time zone", job.timezone)]),
  field("Agent", job.agentId),
  field("For", describeRecipient(job) ?? "you alone"),
  describeNext(job),
];

export function jobCard(job: JobRow): Card {
  const toggle = {
    active: [jobButton("Pause", "pause", job)],
    paused: [jobButton("Resume", "resume", job)],
    finished: [],
    failed: [],
  }[statusOf(job)];
  return {
    title: `Job ${job.id}`,
    verbatim: true,
    lines: [gistOf(job, 300), ...detailsOf(job)],
    buttons: [
      [...toggle, jobButton("Run now", "run", job), jobButton("Delete", "delete", job)],
      ...(job.webhookScheme ? [[jobButton("New secret", "secret", job)]] : []),
    ],
  };
}

export const announcementKey = (job: JobRow, revision: number): string => `${jobCardKey(job)}:${revision}`;

/** Deputy says this itself, because a model might not. */
export function announcement(job: JobRow, saidBack: string[] = []): Card {
  return {
    title: `Job ${job.id} ${job.previous ? "changed" : "scheduled"}`,
    verbatim: true,
    lines: [code(revealed(job.prompt)), ...detailsOf(job), ...saidBack],
    buttons: [[{ label: "Undo", action: `job-undo:${handleOf(job)}:${job.revision}` }]],
  };
}
