import * as z from "zod";
import type { Rule } from "../authority/rule.ts";
import { Problem } from "../input/problem.ts";
import { dollars } from "../text/money.ts";
import { withCommas } from "../text/text.ts";

const count = z.int().min(0);
const usd = z.number().min(0);

/** What a policy can lower for those whom it binds. */
export const LoweredLimits = z
  .strictObject({
    steps: count,
    identicalCalls: count,
    depth: count,
    children: count,
    treeTokens: count,
    dailyTokens: count,
    treeUsd: usd,
    dailyUsd: usd,
    monthlyUsd: usd,
    companyMonthlyUsd: usd,
  })
  .partial();

export const Limits = LoweredLimits.required();
export type Limits = z.output<typeof Limits>;

/** They stop a runaway, and leave room for a long day on a long history even where nothing is cached. */
export const DEFAULT_LIMITS: Limits = {
  steps: 100,
  identicalCalls: 5,
  depth: 3,
  children: 5,
  treeTokens: 5_000_000,
  dailyTokens: 20_000_000,
  treeUsd: 25,
  dailyUsd: 50,
  monthlyUsd: 500,
  companyMonthlyUsd: 5000,
};

/** The limits that many runs share, and that begin again with the day or the month. */
export const Budget = Limits.keyof().extract(["dailyTokens", "dailyUsd", "monthlyUsd", "companyMonthlyUsd"]);
export type Budget = z.output<typeof Budget>;

const UNITS: Record<keyof Limits, string> = {
  steps: "steps in one run",
  identicalCalls: "identical calls with identical results in one run",
  depth: "levels of delegation depth",
  children: "children at once",
  treeTokens: "tokens for one run tree",
  dailyTokens: "tokens a day (counted from midnight UTC)",
  treeUsd: "for one run tree",
  dailyUsd: "a day (counted from midnight UTC)",
  monthlyUsd: "a calendar month",
  companyMonthlyUsd: "a calendar month for the whole company",
};

export const isMoney = (name: keyof Limits): boolean => name.endsWith("Usd");

export const describeAmount = (name: keyof Limits, value: number): string =>
  isMoney(name) ? dollars(value) : withCommas(Math.round(value));

export const describeLimit = (name: keyof Limits, value: number): string =>
  `${describeAmount(name, value)} ${UNITS[name]}`;

/** Less than the shortest prompt and its answer. */
const TOO_FEW_TOKENS = 1000;

/** Such a limit may be meant, to stop someone, but is more often a number that lost its thousands. */
export const limitWarnings = (limits: Partial<Limits>): string[] =>
  (["steps", "treeTokens", "dailyTokens"] as const)
    .filter((name) => (limits[name] ?? Infinity) < (name === "steps" ? 1 : TOO_FEW_TOKENS))
    .map((name) => `limits.${name}: ${limits[name]} is less than one message takes, so nothing will be answered`);

export function limitRule(name: keyof Limits, limits: Limits): Rule {
  return { kind: "limit", name, text: `The limit of ${describeLimit(name, limits[name])} has been reached.` };
}

/** The limits that bind a run, and the ones that owners set for everyone. */
interface Bound {
  limits: Limits;
  settings: { limits: Limits };
}

/** A policy set it below the owners' setting, so an exemption would raise it and the setting would not. */
export const isLowered = (name: keyof Limits, { limits, settings }: Bound): boolean =>
  limits[name] < settings.limits[name];

/** Ends a run. */
export class LimitReached extends Problem {
  /** The limit, if a policy lowered it. */
  readonly lowered: keyof Limits | undefined;
  /** Whoever scheduled the run has been told, once for all their jobs. */
  readonly announced: boolean;

  constructor(name: keyof Limits, bound: Bound, announced = false) {
    const lowered = isLowered(name, bound);
    super("too-fast", limitRule(name, bound.limits).text + (lowered ? "" : " An owner can raise it."));
    this.lowered = lowered ? name : undefined;
    this.announced = announced;
  }
}
