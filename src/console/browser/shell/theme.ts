import { cell } from "../data/cell.ts";

/** `light`, `dark`, or empty to follow the system. */
export const theme = cell("");

export function chooseTheme(name: string): void {
  localStorage.setItem("theme", name);
  document.documentElement.dataset.theme = name;
  theme.set(name);
}

export const restoreTheme = (): void => chooseTheme(localStorage.getItem("theme") ?? "");
