// Every kind of fault. Those of a server lie in wait for its next call.
import { setTimeout as sleep } from "node:timers/promises";
import type { Plan } from "../support/model.ts";
import type { Member, Queue } from "./fleet.ts";
import { APPLIED_STATUS } from "./observer.ts";
import type { Random } from "./random.ts";
import { IRREVERSIBLE, policy, profiles, READ, type Rules, WRITE } from "./rules.ts";
import { wakeDuringTakeover } from "./takeover.ts";
import { FALSE_START, PATIENCE_MS } from "./words.ts";
import type { World } from "./world.ts";

/** A lease lasts 3 seconds. */
const PAUSE_MS = 4000;
const SILENCE_MS = 3000;

export interface Fault {
  name: string;
  /** Faults on one thing wait for each other. */
  on?: ("gateways" | "pauses" | "postgres" | "redis" | "rules" | "worker links")[];
  /** Its share of a long run. 1 unless given. */
  weight?: number;
  inject(world: World, random: Random): unknown;
}

function killGateway({ fleet, history, observer }: World, gateway: Member): Promise<void> {
  return gateway.kill(async (from, led) => {
    // It comes back only once the other has taken over.
    if (!(await observer.until(() => fleet.gateways.some(({ leads }) => leads), PATIENCE_MS)))
      throw new Error("No gateway took the lead.");
    await observer.caughtUp();
    if (led) history.crashes.push({ from, to: Date.now() });
  });
}

async function restartPostgres({ fleet, history, observer }: World, signal: "SIGINT" | "SIGKILL"): Promise<void> {
  const from = Date.now();
  await fleet.restartPostgres(signal);
  await observer.caughtUp();
  history.crashes.push({ from, to: Date.now() });
}

/** The connections that these have open never carry anything again, and for a while no new one does. */
async function silence({ fleet, history, observer }: World, members: Member[], forMs: number): Promise<void> {
  const terms = () => fleet.gateways.reduce((sum, gateway) => sum + gateway.count("lead_taken"), 0);
  const [from, termsBefore, led] = [Date.now(), terms(), members.some(({ leads }) => leads)];
  const links = members.flatMap((member) => member.links);
  for (const link of links) link.cut();
  await sleep(forMs);
  for (const link of links) link.restore();
  if (!led) return;
  if (!(await observer.until(() => terms() > termsBefore, PATIENCE_MS))) throw new Error("No gateway took the lead.");
  await observer.caughtUp();
  history.crashes.push({ from, to: Date.now() });
}

async function edit({ history }: World, change: (rules: Rules) => Rules, send: (rules: Rules) => Promise<unknown>) {
  const [from, rules] = [Date.now(), change(history.edits.at(-1)?.rules as Rules)];
  await send(rules);
  history.edits.push({ from, to: Date.now(), rules });
}

const FLEET: Fault[] = [
  {
    name: "worker killed",
    weight: 4,
    inject: ({ fleet }, random) => random.pick(fleet.workers).kill(() => sleep(random.below(1000))),
  },
  {
    name: "worker paused past its lease",
    on: ["pauses"],
    weight: 2,
    inject: ({ fleet }, random) => random.pick(fleet.workers).pause(() => sleep(PAUSE_MS + random.below(PAUSE_MS))),
  },
  {
    name: "worker woken while its successor runs",
    // A worker that woke without its database could save nothing, fence or no fence.
    on: ["pauses", "postgres", "gateways", "worker links"],
    weight: 2,
    inject: wakeDuringTakeover,
  },
  {
    name: "a worker's connections silent",
    on: ["worker links"],
    inject: (world, random) => silence(world, [random.pick(world.fleet.workers)], 0),
  },
  {
    name: "every connection silent",
    on: ["gateways"],
    inject: (world, random) => silence(world, world.fleet.members, random.below(SILENCE_MS)),
  },
  ...[true, false].map(
    (leading): Fault => ({
      name: `${leading ? "leading" : "other"} gateway killed`,
      on: ["gateways"],
      weight: leading ? 3 : 1,
      inject(world, random) {
        const { gateways } = world.fleet;
        return killGateway(world, gateways.find(({ leads }) => leads === leading) ?? random.pick(gateways));
      },
    }),
  ),
  { name: "Postgres restarted", on: ["postgres"], inject: (world) => restartPostgres(world, "SIGINT") },
  { name: "Postgres killed", on: ["postgres"], inject: (world) => restartPostgres(world, "SIGKILL") },
  { name: "Redis emptied", on: ["redis"], inject: ({ fleet }) => fleet.emptyRedis() },
  { name: "Redis killed", on: ["redis"], inject: ({ fleet }, random) => fleet.restartRedis(random.below(2000)) },
];

const TELEGRAM = Object.entries({ 429: 429, "5xx": 502, "answer lost": "lost", hang: "hang" } as const).map(
  ([name, status]): Fault => ({
    name: `Telegram ${name}`,
    inject({ telegram }, random) {
      telegram.fail({ method: "sendMessage", status, times: status === "hang" ? 1 : 3 });
      telegram.fail({ method: random.pick(["getUpdates", "editMessageText"]), status });
    },
  }),
);

const SLACK = Object.entries({
  429: { status: 429 },
  "5xx": { status: 500 },
  "answer lost": { status: APPLIED_STATUS, applied: true },
  hang: { hang: true },
}).map(
  ([name, failure]): Fault => ({
    name: `Slack ${name}`,
    inject({ slack }, random) {
      slack.fail({ method: "chat.postMessage", ...failure, times: name === "hang" ? 1 : 3 });
      slack.fail({ method: random.pick(["chat.update", "chat.delete"]), ...failure });
    },
  }),
);

const MODEL = Object.entries<() => Plan>({
  429: () => ({ status: 429, retryAfter: "1" }),
  "5xx": () => ({ status: 500 }),
  "stream cut": () => ({ text: FALSE_START, cut: true }),
  hang: () => ({ text: FALSE_START, hang: sleep(5000), cut: "cleanly" }),
  "refuses the key": () => ({ status: 401 }),
}).map(
  ([name, plan]): Fault => ({ name: `model ${name}`, inject: ({ model }) => model.faults.push(plan, plan, plan) }),
);

const MCP: Fault[] = [
  { name: "MCP 429", inject: ({ tools }) => tools.refuseNextCall(429) },
  { name: "MCP 5xx", inject: ({ tools }) => tools.refuseNextCall(503) },
  { name: "MCP answer lost", inject: ({ tools }) => [1, 2, 3].map(tools.dropNextAnswer) },
  { name: "MCP hang", inject: ({ tools }) => [1, 2].map(tools.hangNextCall) },
];

const DELIVERY: Fault[] = [
  { name: "Slack socket cut", inject: ({ slack }) => slack.courier.sockets.at(-1)?.terminate() },
  { name: "messages doubled", inject: ({ mishaps }) => (mishaps.doubledMessages += 10) },
  { name: "messages reordered", inject: ({ mishaps }) => (mishaps.reorderedMessages += 5) },
  { name: "taps doubled", inject: ({ mishaps }) => (mishaps.doubledTaps += 3) },
  { name: "taps late", inject: ({ mishaps }) => (mishaps.lateTaps += 3) },
];

const EDITS: Fault[] = [
  {
    name: "row edited",
    on: ["rules"],
    weight: 3,
    inject(world, random) {
      const agent = random.pick(["desk", "vault"] as const);
      const row = [READ, WRITE, IRREVERSIBLE].filter(() => random.chance(0.7));
      return edit(
        world,
        (rules) => ({ ...rules, team: { ...rules.team, [agent]: row } }),
        (rules) => world.fleet.api("PATCH", `/api/agents/${agent}`, { callers: profiles(rules)[agent].callers }),
      );
    },
  },
  {
    name: "policy edited",
    on: ["rules"],
    weight: 2,
    inject(world, random) {
      const [tool, effect] = [random.pick([WRITE, IRREVERSIBLE]), random.pick(["ask", "deny"] as const)];
      return edit(
        world,
        (rules) => ({ ...rules, policy: { tool, effect, over: random.below(100) } }),
        (rules) => world.fleet.api("POST", "/api/policies", policy(rules)),
      );
    },
  },
];

const FAULTS: Fault[] = [...FLEET, ...TELEGRAM, ...SLACK, ...MODEL, ...MCP, ...DELIVERY, ...EDITS];

export const faultsWith = (queue: Queue) => FAULTS.filter(({ on }) => !on?.includes("redis") || queue === "redis");
