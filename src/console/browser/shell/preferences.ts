import { create } from "zustand";

/** This browser's own, kept in its storage. */
export const usePreferences = create(() => ({
  /** `light`, `dark`, or empty to follow the system. */
  theme: localStorage.getItem("theme") ?? "",
  /** A single key can be struck by accident, or by speech input, so shortcuts can be `off`. */
  keys: localStorage.getItem("keys") ?? "on",
  setup: localStorage.getItem("setup") ?? "on",
}));

export function prefer(name: "theme" | "keys" | "setup", value: string): void {
  localStorage.setItem(name, value);
  usePreferences.setState({ [name]: value });
}
