import { hash } from "node:crypto";
import * as z from "zod";
import { clip } from "../text/text.ts";
import { isStorable } from "../time/time.ts";

const MAX_ALERTS = 50_000;
const TITLE_CHARS = 120;
const TEXT_CHARS = 600;

/** In rising order. A row stores the index. */
export const SEVERITIES = ["info", "warning", "critical"] as const;
export const CRITICAL = SEVERITIES.indexOf("critical");

const Status = z.enum(["firing", "resolved"]);
const Labels = z.record(z.string(), z.string());
type Labels = z.output<typeof Labels>;

/** The parts of Alertmanager's webhook body that Deputy reads. Any others are ignored. */
export const AlertmanagerBody = z.object({
  status: Status.optional(),
  groupLabels: Labels.nullish(),
  alerts: z
    .array(
      z.object({
        status: Status.optional(),
        labels: Labels,
        annotations: Labels.nullish(),
        startsAt: z.iso.datetime({ offset: true }).optional(),
        fingerprint: z.string().max(200).optional(),
      }),
    )
    .max(MAX_ALERTS),
});

/** One alert as it has just been reported. */
export interface Sighting {
  incidentId: string;
  title: string;
  fingerprint: string;
  firing: boolean;
  severity: number;
  text: string;
  startsAt: Date | null;
}

export function sightingsIn({ status, groupLabels, alerts }: z.output<typeof AlertmanagerBody>): Sighting[] {
  const { alertname: _, ...shared } = groupLabels ?? {};
  const group = pairs(shared);
  // Each is worked out once, however many alerts share it.
  const [groupId, groupTitle] = [digest(JSON.stringify(group)), oneLine(group.join(", "), TITLE_CHARS)];
  return alerts.map((alert) => {
    const { alertname = "Unnamed alert", ...labels } = alert.labels;
    const { summary = "", description = "", ...annotations } = alert.annotations ?? {};
    const about = [clip(summary, 200), clip(pairs(labels).join(", "), 250), description, pairs(annotations).join(", ")];
    // Go writes an unset time as the year 1.
    const startsAt = new Date(alert.startsAt ?? 0);
    return {
      incidentId: digest(groupId + alertname),
      title: oneLine(groupTitle ? `${alertname} (${groupTitle})` : alertname, TITLE_CHARS),
      fingerprint: alert.fingerprint || digest(JSON.stringify(pairs(labels))),
      firing: (alert.status ?? status) !== "resolved",
      severity: severityOf(labels.severity ?? ""),
      text: oneLine(about.filter(Boolean).join(" | "), TEXT_CHARS),
      startsAt: startsAt.getTime() > 0 && isStorable(startsAt) ? startsAt : null,
    };
  });
}

function severityOf(label: string): number {
  if (/^(crit|page|fatal|emerg|disaster|p1$)/i.test(label)) return CRITICAL;
  return SEVERITIES.indexOf(/^(info|none|debug|low)/i.test(label) ? "info" : "warning");
}

const pairs = (labels: Labels): string[] =>
  Object.entries(labels)
    .map(([name, value]) => `${name}=${value}`)
    .sort();

const digest = (text: string): string => hash("sha256", text).slice(0, 20);
const oneLine = (text: string, chars: number): string => clip(text, chars).replace(/[\s\p{Cc}]+/gu, " ");
