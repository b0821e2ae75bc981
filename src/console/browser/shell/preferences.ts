import { create } from "zustand";
import { persist } from "zustand/middleware";

interface Preferences {
  theme: "system" | "light" | "dark";
  /** A single key can be struck by accident, or by speech input, so shortcuts can be turned off. */
  keys: boolean;
  setupHidden?: boolean;
}

export const usePreferences = create(
  persist((): Preferences => ({ theme: "system", keys: true }), { name: "preferences" }),
);
