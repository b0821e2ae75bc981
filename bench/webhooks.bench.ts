import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { until } from "../test/support/until.ts";
import { startInstall } from "./harness/install.ts";
import { exchange, newSessions, onTelegram, percentile, range, warmUp } from "./harness/measure.ts";
import { addMembers } from "./harness/seed.ts";
import { figure, printTable, times } from "./harness/table.ts";

const EVENTS = 1000;
const STORM_MS = 10_000;
const PEOPLE = 20;
const DRAINED_WITHIN_MS = 300_000;
/** Uneven, so that the others do not fall into step with the events. */
const pauseMs = (number: number) => 10 + ((number * 37) % 50);

const eventOf = (number: number) =>
  JSON.stringify({ action: "opened", issue: { title: `event-${number}`, body: "It fails on start. ".repeat(50) } });

test("webhooks", async () => {
  const install = await startInstall();
  const { api, sql, model } = install;
  await addMembers(install, PEOPLE);
  await warmUp(install);
  const { webhook } = await api("POST", "/api/jobs", {
    agent: "griffin",
    prompt: "Triage the issue.",
    webhook: { scheme: "github", when: 'event.action == "opened"' },
  });

  /** Returns how long the 202 took. */
  async function send(number: number): Promise<number> {
    const body = eventOf(number);
    const headers = {
      "x-hub-signature-256": `sha256=${createHmac("sha256", webhook.secret).update(body).digest("hex")}`,
    };
    const sentAt = performance.now();
    const answer = await (await fetch(webhook.url, { method: "POST", headers, body })).text();
    if (!answer.includes("queued")) throw new Error(`Event ${number} was answered ${answer}`);
    return performance.now() - sentAt;
  }
  /** Each leaves on time, however long those before it take. */
  const storm = (first: number) =>
    Promise.all(range(EVENTS).map((number) => sleep((number * STORM_MS) / EVENTS).then(() => send(first + number))));
  const drained = () =>
    until(async () => (await sql("SELECT FROM job_events LIMIT 1")).length === 0, DRAINED_WITHIN_MS, 200);

  async function others(): Promise<number[]> {
    await newSessions(install);
    const reply: number[] = [];
    for (const endAt = performance.now() + STORM_MS; performance.now() < endAt; ) {
      await sleep(pauseMs(reply.length));
      reply.push((await exchange(install, onTelegram(install, (reply.length % PEOPLE) + 1))).replyMs);
    }
    return reply;
  }

  const usual = await others();
  const startedAt = performance.now();
  const [acceptMs, beside] = await Promise.all([storm(0), others()]);
  await drained();
  const drainedMs = performance.now() - startedAt;
  const runs = model.requests.map(({ text }) => text.match(/event-\d+/g) ?? []).filter(({ length }) => length > 0);
  const handled = runs.flat();
  if (handled.length !== EVENTS || new Set(handled).size !== EVENTS)
    throw new Error(`Of ${EVENTS} events, the model got ${new Set(handled).size}, in ${handled.length} copies.`);

  // Paused, a job starts no run, so all that is left is the intake.
  await sql(`UPDATE jobs SET "nextAt" = NULL, "pausedWhy" = 'Paused.'`);
  const before = install.cpuMs();
  await storm(EVENTS);
  const cpuMs = (install.cpuMs() - before) / EVENTS;

  const both = (values: number[], show: (value: number, share: number) => string = figure) =>
    [0.5, 0.95].map((share) => show(percentile(values, share), share)).join(" / ");
  printTable(
    `${figure(EVENTS)} signed events of 1 kB in ${STORM_MS / 1000} seconds, for one job`,
    ["Measure", "Figure"],
    [
      ["Accepted, and given to the model exactly once", `${figure(acceptMs.length)} and ${figure(handled.length)}`],
      ["To the 202, p50 / p95, ms", both(acceptMs)],
      ["All handled", `${figure(drainedMs)} ms after the first, in ${runs.length} runs`],
      ["CPU to take an event in, ms", cpuMs],
      ["Other people's replies before, p50 / p95, ms", both(usual)],
      ["And meanwhile", both(beside, (value, share) => times(value, percentile(usual, share)))],
    ],
  );
});
