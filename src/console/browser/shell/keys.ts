import { useEffect } from "react";
import { create } from "zustand";
import { attempt } from "../data/action.ts";
import { go } from "../data/route.ts";
import { undoLastLesson } from "../pages/me/lessons.tsx";
import { usePreferences } from "./preferences.ts";

export const useAccountOpen = create(() => false);

export const KEYS = [
  { key: "m", does: "Open my area", run: () => go("/me") },
  { key: "u", does: "Undo the last lesson", run: () => void attempt(undoLastLesson) },
  { key: "c", does: "Open the chat", run: () => go("/chat") },
  { key: "r", does: "Review what is waiting", run: () => go("/approvals") },
  { key: "?", does: "Show these keys", run: () => useAccountOpen.setState(true) },
];

function onKey(event: KeyboardEvent): void {
  const { ctrlKey, metaKey, altKey, repeat } = event;
  const typing = document.activeElement?.matches("input:not([type=checkbox]), textarea, select");
  if (
    typing ||
    ctrlKey ||
    metaKey ||
    altKey ||
    repeat ||
    usePreferences.getState().keys === "off" ||
    document.querySelector("dialog[open]")
  )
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
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
