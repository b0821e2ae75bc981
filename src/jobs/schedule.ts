import { Problem } from "../input/problem.ts";
import { conditionFault } from "../policy/condition.ts";
import { revealed } from "../text/invisible.ts";
import { describeTime } from "../time/describe.ts";
import { DAY_MS, HOUR_MS, isStorable, MINUTE_MS } from "../time/time.ts";
import type { Webhook } from "./job.ts";

const UNIT_MS: Record<string, number> = { s: 1000, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const MAX_EVERY_MS = 366 * DAY_MS;
const DATE_AND_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?$/;

/** Exactly one of `cron`, `every`, `at` and `webhookScheme` is set. */
export interface Schedule {
  cron: string | null;
  every: string | null;
  at: Date | null;
  webhookScheme: string | null;
  webhookWhen: string | null;
  timezone: string;
}

/** A schedule as users write one. An empty field counts as absent, because models fill in every field. */
export type When = Partial<Record<"cron" | "every" | "at", string | null>> & { webhook?: Webhook | null };

export async function readSchedule({ cron, every, at, webhook }: When, timezone: string): Promise<Schedule> {
  if ([cron, every, at, webhook].filter(Boolean).length !== 1)
    throw new Problem("invalid", "cron, every, at: expected exactly one of these, or a webhook");
  const fault = webhook?.when && conditionFault(webhook.when, "event");
  if (fault) throw new Problem("invalid", `webhook.when: ${fault}. It is CEL, such as event.action == "opened".`);
  return {
    cron: cron || null,
    every: every || null,
    at: at ? await readInstant(at, timezone) : null,
    webhookScheme: webhook?.scheme ?? null,
    webhookWhen: webhook?.when || null,
    timezone,
  };
}

/** Whether it names an hour or a day, which differ from zone to zone. */
export function dependsOnZone({ cron, at }: When): boolean {
  if (at) return !/(Z|[+-]\d\d:?\d\d)$/.test(at);
  const hourToWeekday = cron?.trim().split(/\s+/).slice(-4) ?? [];
  return hourToWeekday.some((field, index) => !(index === 0 ? /^(\*(\/\d+)?|@hourly)$/ : /^[*?]$/).test(field));
}

const NO_ZONE =
  "timezone: a time of day needs one, and none is known. Do not guess: ask where the person is, and give their zone, such as Europe/Berlin.";

/** The zone given, or else the job's own, or else its creator's. UTC stands in only where the zone makes no difference. */
export function zoneFor(when: When & { timezone?: string }, creators?: string, job?: Schedule): string {
  if (when.timezone) return when.timezone;
  if (!dependsOnZone(when)) return job?.timezone ?? creators ?? "UTC";
  if (job && (job.timezone !== "UTC" || dependsOnZone({ cron: job.cron }))) return job.timezone;
  if (!creators) throw new Problem("invalid", NO_ZONE);
  // A stored instant does not show whether its UTC was chosen or stood in.
  if (job?.at && creators !== "UTC")
    throw new Problem("invalid", `timezone: give UTC, as the job has now, or ${creators}, its creator's.`);
  return creators;
}

/** When a new schedule first fires. Refuses one that is malformed, never fires or fires too often. */
export async function firstTime(schedule: Schedule, now: Date, leastGapMs: number): Promise<Date> {
  const first = await nextTime(schedule, now);
  const field = schedule.at ? "at" : schedule.cron ? "cron" : "every";
  if (!first) {
    const why = schedule.at
      ? `${describeTime(schedule.at, schedule.timezone)} is in the past`
      : "that time never comes";
    throw new Problem("invalid", `${field}: ${why}. It is now ${describeTime(now, schedule.timezone)}.`);
  }
  if (await firesTooOften(schedule, first, leastGapMs))
    throw new Problem("invalid", `${field}: too frequent. Runs must be at least ${leastGapMs / 1000} seconds apart.`);
  return first;
}

/** A cron that names several seconds shows it within two gaps, wherever in its minute it begins. */
export async function firesTooOften(schedule: Schedule, first: Date, leastGapMs: number): Promise<boolean> {
  if (schedule.webhookScheme) return false;
  const second = await nextTime(schedule, first);
  const third = second && (await nextTime(schedule, second));
  const tooClose = (from: Date | null, to: Date | null): boolean =>
    from !== null && to !== null && to.getTime() - from.getTime() < leastGapMs;
  return tooClose(first, second) || tooClose(second, third);
}

/**
 * The first time strictly after `now`, so however many were missed, they make one run.
 * An interval keeps step with `since`, the time that was last due, and so does not drift.
 * A webhook's job is due at once, to see whether events are waiting.
 */
export async function nextTime(
  { cron, every, at, webhookScheme, timezone }: Schedule,
  now: Date,
  since = now,
): Promise<Date | null> {
  if (webhookScheme) return now;
  if (cron) return nextCronTime(cron, timezone, now);
  if (!every) return at && at > now ? at : null;
  const stepMs = intervalMs(every);
  return new Date(now.getTime() + stepMs - ((now.getTime() - since.getTime()) % stepMs));
}

async function nextCronTime(pattern: string, timezone: string, now: Date): Promise<Date | null> {
  const { Cron } = await import("croner");
  // Croner would take it for a date.
  if (pattern.includes(":")) throw new Problem("invalid", 'cron: expected five fields, such as "0 9 * * 1-5"');
  try {
    // By this rule "30 2,14 * * *" is as safe from a clock change as "30 2 * * *".
    return new Cron(pattern, { timezone, fixedTimeRule: "no-wildcard", sloppyRanges: true }).nextRun(now);
  } catch (error) {
    throw new Problem("invalid", `cron: ${String(error).replace(/^\w+: (CronPattern: )?/, "")}`);
  }
}

function intervalMs(every: string): number {
  const parts = /^(\d+[smhdw])+$/.test(every) ? [...every.matchAll(/(\d+)(.)/g)] : [];
  const ms = parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
  if (ms > 0 && ms <= MAX_EVERY_MS) return ms;
  throw new Problem("invalid", "every: expected an interval of at most a year, such as 30m, 2h, 1h30m, 1d or 1w");
}

async function readInstant(text: string, timezone: string): Promise<Date> {
  const { CronDate } = await import("croner");
  const invalid = new Problem(
    "invalid",
    "at: expected a date and time such as 2030-01-31T09:00, with or without an offset",
  );
  if (!DATE_AND_TIME.test(text)) throw invalid;
  try {
    const time = new CronDate(text.replace(" ", "T"), timezone).getDate();
    if (isStorable(time)) return time;
  } catch {}
  throw invalid;
}

export function describeSchedule({ cron, every, at, webhookScheme, webhookWhen, timezone }: Schedule): string {
  if (webhookScheme) return `on a ${webhookScheme} webhook${webhookWhen ? `, if ${revealed(webhookWhen)}` : ""}`;
  if (at) return `once, ${describeTime(at, timezone)}`;
  return cron ? `cron ${cron} (${timezone})` : `every ${every}`;
}
