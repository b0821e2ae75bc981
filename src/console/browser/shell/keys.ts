import { useEffect } from "preact/hooks";
import { attempt } from "../data/action.ts";
import { cell } from "../data/cell.ts";
import { go } from "../data/route.ts";
import { undoLastLesson } from "../pages/me/lessons.tsx";

export const accountOpen = cell(false);

export const KEYS = [
  { key: "m", does: "Open my area", run: () => go("/me") },
  { key: "u", does: "Undo the last lesson", run: () => void attempt(undoLastLesson) },
  { key: "c", does: "Open the chat", run: () => go("/chat") },
  { key: "r", does: "Review what is waiting", run: () => go("/approvals") },
  { key: "?", does: "Show these keys", run: () => accountOpen.set(true) },
];

/** A single key can be struck by accident, or by speech input, so they can be turned off. */
export const keysOn = cell(true);

export function turnKeys(on: boolean): void {
  localStorage.setItem("keys", on ? "on" : "off");
  keysOn.set(on);
}

function onKey(event: KeyboardEvent): void {
  const { target, ctrlKey, metaKey, altKey, repeat } = event;
  const typing = target instanceof Element && target.matches("input:not([type=checkbox]), textarea, select");
  if (typing || ctrlKey || metaKey || altKey || repeat || !keysOn.get() || document.querySelector("dialog[open]"))
    return;
  // On a keyboard without Latin letters, a key is known by its place.
  const struck = /^[ -~]+$/.test(event.key) ? event.key : event.code.replace("Key", "");
  const shortcut = KEYS.find(({ key }) => key === struck.toLowerCase());
  if (!shortcut) return;
  event.preventDefault();
  shortcut.run();
}

export function useKeys(): void {
  useEffect(() => {
    keysOn.set(localStorage.getItem("keys") !== "off");
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
