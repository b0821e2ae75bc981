/** A cron pattern is easy to misread, by a model as by a person. So whoever asked for one sees what it will really do. */
import { describeTime } from "../time/describe.ts";
import type { JobRow, Timetable } from "./job.ts";
import { describeSchedule, nextTime, type Schedule } from "./schedule.ts";

const TIMES_SHOWN = 4;
const UNITS: Partial<Record<string, string>> = { s: "second", m: "minute", h: "hour", d: "day", w: "week" };

async function timesFrom(schedule: Schedule, first: Date | null): Promise<Date[]> {
  const times = first && !schedule.webhookScheme ? [first] : [];
  for (const time of times) {
    const next = times.length < TIMES_SHOWN && (await nextTime(schedule, time));
    if (next) times.push(next);
  }
  return times;
}

export async function timetableOf(schedule: Schedule, first: Date | null): Promise<Timetable> {
  const { cron, every, at, timezone } = schedule;
  const words = cron && (await inWords(cron));
  const interval = every?.replace(
    /(\d+)(.)/g,
    (_part, count: string, unit: string) => ` ${count} ${UNITS[unit]}${count === "1" ? "" : "s"}`,
  );
  const text = words
    ? `${words} (${timezone})`
    : interval
      ? `every${interval.replace(/^ 1( \w+)$/, "$1")}`
      : describeSchedule(schedule);
  return {
    schedule: text.charAt(0).toUpperCase() + text.slice(1),
    nextRuns: (await timesFrom(schedule, first)).map((time) => time.toISOString()),
    // Swedish writes dates as ISO 8601 does.
    atLocal: at?.toLocaleString("sv-SE", { timeZone: timezone }).replace(" ", "T").replace(/:00$/, ""),
  };
}

/** The pattern in words, and the times that follow the next. Nothing for any other schedule. */
export async function sayBack(job: JobRow): Promise<string[]> {
  if (!job.cron) return [];
  const times = (await timesFrom(job, job.nextAt)).slice(1).map((time) => describeTime(time, job.timezone));
  const words = await inWords(job.cron);
  return [...(times.length > 0 ? [`Then: ${times.join("; ")}.`] : []), ...(words ? [`In words: ${words}.`] : [])];
}

/** Nothing for a pattern that the library has no words for. Its times still say what it does. */
async function inWords(cron: string): Promise<string | undefined> {
  const { default: cronstrue } = await import("cronstrue");
  const fields = cron.split(/\s+/);
  const dayAt = fields.length === 5 ? 2 : 3;
  const weekdayAt = dayAt + 2;
  const namesBoth = [dayAt, weekdayAt].every((index) => !/^([*?]$|\+)/.test(fields[index] ?? "*"));
  const say = (without?: number): string =>
    cronstrue.toString(fields.map((field, index) => (index === without ? "*" : field)).join(" "), {
      use24HourTimeFormat: true,
    });
  try {
    // With both a day of the month and a weekday, cron runs on either, where a reader expects it to need both.
    return namesBoth ? `${say(weekdayAt)}. And also: ${say(dayAt)}` : say();
  } catch {
    return undefined;
  }
}
