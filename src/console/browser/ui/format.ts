const LOCALE = "en";

const wholly = new Intl.NumberFormat(LOCALE);
const compactly = new Intl.NumberFormat(LOCALE, { notation: "compact", maximumFractionDigits: 1 });

export const whole = (count: number): string => wholly.format(count);
export const compact = (count: number): string => compactly.format(count);

export const counted = (count: number, noun: string): string => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 3_600_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

const relatively = new Intl.RelativeTimeFormat(LOCALE, { style: "narrow" });

export function relativeTime(at: string): string {
  const ms = Date.parse(at) - Date.now();
  const unit = UNITS.find(([, size]) => Math.abs(ms) >= size);
  return unit ? relatively.format(Math.round(ms / unit[1]), unit[0]) : "now";
}

export const exactTime = (at: string, timeZone?: string): string =>
  new Date(at).toLocaleString(LOCALE, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23", timeZone });
