import { styleText } from "node:util";

/** Text from a model, a file or a server, with nothing left in it that a terminal would act on. */
export function printable(text: string): string {
  return text.replaceAll("\r", "").replace(/[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu, "\uFFFD");
}

export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Progress on standard error: one line that is redrawn on a terminal, and elsewhere a line for each tenth. */
export function progressLine(verb: string): { show: (progress: { done: number }) => void; clear: () => void } {
  const { stderr } = process;
  const step = stderr.isTTY ? 1 : 10;
  let shown = 0;
  return {
    show({ done }) {
      const percent = Math.floor((done * 100) / step) * step;
      if (percent <= shown) return;
      shown = percent;
      stderr.write(stderr.isTTY ? `\r${verb} ${percent}%` : `${verb} ${percent}%\n`);
    },
    clear() {
      if (stderr.isTTY) stderr.write("\r\x1b[K");
    },
  };
}
