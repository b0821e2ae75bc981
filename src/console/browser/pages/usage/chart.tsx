import { type KeyboardEvent, type ReactNode, useState } from "react";
import type { UsageReport } from "../../../../reports/usage.ts";
import { compact, whole } from "../../ui/format.ts";

const KINDS = [
  ["cacheReadTokens", "Read from cache"],
  ["cacheWriteTokens", "Written to cache"],
  ["inputTokens", "Input"],
  ["outputTokens", "Output"],
] as const;

const LINES = 4;
const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

const dates = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const dateOf = (day = ""): string => dates.format(new Date(day));

/** The least round number whose multiples, one for each line, reach the highest bar. */
function lineStep(highest: number): number {
  const least = Math.max(highest / LINES, 10);
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8].find((factor) => factor * power >= least) ?? 10);
}

/** A stacked bar for each day. The pointer or the arrow keys pick one, and the legend then gives its numbers. */
export function UsageChart({ report }: { report: UsageReport }): ReactNode {
  const days = report.days.toReversed();
  const [index, pick] = useState<number>();
  const picked = index === undefined ? undefined : days[index];
  const step = lineStep(Math.max(...days.map(({ tokens }) => tokens)));

  function onKeyDown({ key }: KeyboardEvent): void {
    const by = STEPS[key];
    if (by) pick(((index ?? days.length) + by + days.length) % days.length);
  }

  return (
    <>
      <ul className="legend" aria-live="polite">
        <li>
          <strong>{picked ? dateOf(picked.day) : `${days.length} days`}</strong>
        </li>
        {KINDS.map(([kind, label]) => (
          <li key={kind}>
            <i className={kind} />
            {label} <span className="muted">{compact((picked ?? report.total)[kind])}</span>
          </li>
        ))}
      </ul>
      <div className="chart">
        <div className="scale" aria-hidden="true">
          {Array.from({ length: LINES + 1 }, (_, line) => (
            <span key={line}>{compact((LINES - line) * step)}</span>
          ))}
        </div>
        <div
          className="bars"
          role="group"
          aria-label="Tokens by day. Use the arrow keys."
          tabIndex={0}
          onKeyDown={onKeyDown}
          onMouseLeave={() => pick(undefined)}
        >
          {days.map((day, at) => (
            <div
              key={day.day}
              role="img"
              aria-label={`${dateOf(day.day)}: ${whole(day.tokens)} tokens`}
              className={at === index ? "picked" : undefined}
              onMouseEnter={() => pick(at)}
            >
              {KINDS.map(([kind]) => (
                <i key={kind} className={kind} style={{ "--share": day[kind] / (step * LINES) }} />
              ))}
            </div>
          ))}
        </div>
        <div className="dates" aria-hidden="true">
          {[0, days.length >> 1, -1].map((at) => (
            <span key={at}>{dateOf(days.at(at)?.day)}</span>
          ))}
        </div>
      </div>
    </>
  );
}
