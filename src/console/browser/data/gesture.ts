// One gesture does one thing, even if the page changes under the pointer while it is made.
import { useLayoutEffect, useRef } from "react";
import { create } from "zustand";

const SETTLE_MS = 500;

/** The page has just changed, so a press was probably meant for what was there before. Buttons that act ignore it. */
export const useSettling = create(() => false);

let timer: number | undefined;

export function settle(): void {
  useSettling.setState(true);
  clearTimeout(timer);
  timer = window.setTimeout(() => useSettling.setState(false), SETTLE_MS);
}

/** When a row comes or goes, the others move, and one of their buttons may now be under the pointer. */
export function useSettleOn(rows: string | undefined): void {
  const drawn = useRef(rows);
  useLayoutEffect(() => {
    if (drawn.current !== undefined && drawn.current !== rows) settle();
    drawn.current = rows;
  }, [rows]);
}

/** No button takes the second click of a double click, or the repeats of a key that is held down. */
export function ignoreRepeats(): void {
  function ignore(event: Event): void {
    if (!(event.target instanceof Element && event.target.closest("button"))) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", (event) => event.detail > 1 && ignore(event), true);
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event), true);
}
