import { useRef, useState } from "preact/hooks";
import { messageOf } from "./api.ts";
import { cell } from "./cell.ts";

const TOAST_MS = { good: 4000, bad: 8000 };

export const toasts = cell<{ text: string; tone: keyof typeof TOAST_MS }[]>([]);

function toast(text: string, tone: keyof typeof TOAST_MS = "good"): void {
  const added = { text, tone };
  toasts.set([...toasts.get().slice(-2), added]);
  setTimeout(() => toasts.set(toasts.get().filter((shown) => shown !== added)), TOAST_MS[tone]);
}

/** May return a few words that say how it went. */
export type Work = () => Promise<string | void>;

export function attempt(work: Work, onError = (text: string): void => toast(text, "bad")): Promise<void> {
  return work().then(
    (said) => (said ? toast(said) : undefined),
    (error: unknown) => onError(messageOf(error)),
  );
}

/** Runs one piece of work at a time, so that a double click acts once. */
export function useAction(onError?: (text: string) => void): { busy: boolean; run: (work: Work) => void } {
  const [busy, setBusy] = useState(false);
  const running = useRef(false);
  return {
    busy,
    run(work) {
      if (running.current) return;
      running.current = true;
      setBusy(true);
      void attempt(work, onError).then(() => {
        running.current = false;
        setBusy(false);
      });
    },
  };
}
