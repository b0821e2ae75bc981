import type { Unsaved } from "./editor.ts";

/** By path. A page's edits wait here while another page is open, and show as unsaved on return. */
export const unsaved = new Map<string | undefined, Unsaved<unknown>>();

/** Whether a reload would lose something, on a page or in a dialog. */
export const hasUnsaved = (): boolean => unsaved.size > 0 || document.querySelector("[data-unsaved=true]") !== null;
