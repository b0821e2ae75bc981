import { useRef, useState } from "react";
import { create } from "zustand";
import { messageOf } from "./api.ts";

const TOAST_MS = { good: 4000, warn: 8000, bad: 8000 };

export const useToasts = create<{ id: number; text: string; tone: keyof typeof TOAST_MS }[]>(() => []);

export function toast(text: string, tone: keyof typeof TOAST_MS = "good"): void {
  const added = { id: Math.random(), text, tone };
  useToasts.setState((shown) => [...shown.slice(-2), added], true);
  setTimeout(() => useToasts.setState((shown) => shown.filter((other) => other !== added), true), TOAST_MS[tone]);
}

/** May return a few words that say how it went. */
export type Work = () => Promise<string | void>;

export function attempt(work: Work, onError = (error: unknown): void => toast(messageOf(error), "bad")): Promise<void> {
  return work().then((said) => (said ? toast(said) : undefined), onError);
}

/** Runs one piece of work at a time. */
export function useAction(onError?: (error: unknown) => void): { busy: boolean; run: (work: Work) => void } {
  const [busy, setBusy] = useState(false);
  const running = useRef(false);
  function mark(on: boolean): void {
    running.current = on;
    setBusy(on);
  }
  return {
    busy,
    run(work) {
      if (running.current) return;
      mark(true);
      void attempt(work, onError).then(() => mark(false));
    },
  };
}
