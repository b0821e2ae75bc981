import type { ReactNode } from "react";
import type { Job } from "../../../../jobs/job.ts";
import { request } from "../../data/api.ts";
import type { Draft } from "../../data/draft.ts";
import { useLoad } from "../../data/query.ts";
import { type Option, SelectField, TextField, TimeZoneField } from "../../ui/fields.tsx";
import { exactTime } from "../../ui/format.ts";
import { Notice } from "../../ui/states.tsx";

/** The form holds the fields of every kind of job, so that trying another kind loses nothing. */
export type JobFields = Job & { kind: "cron" | "every" | "at" | "webhook" };

/** By the last three parts of a cron expression. */
const DAYS: Option[] = [
  ["* * *", "Every day"],
  ["* * 1-5", "Monday to Friday"],
  ...["Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun"].map(
    (day, at): Option => [`* * ${(at + 1) % 7}`, `Every ${day}day`],
  ),
  ["1 * *", "The first of each month"],
];

/** The days and the time are another way to write the expression, as far as it can be written so. */
function CronFields({ bind, value: { cron }, set }: Draft<JobFields>): ReactNode {
  const [, minute, hour, days = ""] = /^(\d+) (\d+) (.+)$/.exec(cron ?? "") ?? [];
  const time = minute && hour ? `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` : "";
  const pick = (at: string, on: string): void =>
    set({ cron: `${(at || "09:00").split(":").map(Number).reverse().join(" ")} ${on || "* * *"}` });
  const options: Option[] = DAYS.some(([known]) => known === days) ? DAYS : [[days, "As the cron says"], ...DAYS];
  return (
    <>
      <SelectField label="Days" options={options} value={days} onChange={(on) => pick(time, on)} />
      <TextField label="Time" type="time" value={time} onChange={(at) => at && pick(at, days)} />
      <TextField label="Cron" code required {...bind("cron")} />
    </>
  );
}

export function ScheduleFields(draft: Draft<JobFields>): ReactNode {
  const { kind, timezone } = draft.value;
  const schedule = { [kind]: draft.value[kind], timezone };
  const { data, error } = useLoad(draft.value[kind] ? JSON.stringify(schedule) : undefined, () =>
    request<Required<Job>>("POST", "/jobs/preview", schedule),
  );
  const next = data?.nextRuns.slice(0, 3).map((at) => exactTime(at, data.timezone));
  return (
    <>
      <div className="columns">
        {kind === "cron" && <CronFields {...draft} />}
        {kind === "every" && (
          <TextField label="Every" required suggestions={["15m", "1h", "1d"]} {...draft.bind("every")} />
        )}
        {kind === "at" && <TextField label="At" type="datetime-local" required {...draft.bind("at")} />}
        <TimeZoneField required {...draft.bind("timezone")} />
      </div>
      <div aria-live="polite">
        <Notice tone={error ? "warn" : "info"}>
          {error?.message ?? data?.schedule ?? "Choose when it runs."}
          {kind !== "at" && next && <small>Next: {next.join(" · ")}</small>}
        </Notice>
      </div>
    </>
  );
}
