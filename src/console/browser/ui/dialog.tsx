import { X } from "lucide-react";
import { createContext, type ReactNode, use, useEffect, useId, useLayoutEffect, useRef } from "react";
import { createPortal } from "react-dom";
import { create } from "zustand";
import { request, withQuery } from "../data/api.ts";
import { settle, useSettling } from "../data/gesture.ts";
import { Named } from "./names.tsx";

/** Closes the dialog that it is used in. */
export const Close = createContext(() => {});

const useShown = create<{ key: number; dialog: ReactNode }[]>(() => []);

/** Opens a dialog over whatever is open. It outlives the row that it was opened from, and goes with the page. */
export const show = (dialog: ReactNode): void =>
  useShown.setState((shown) => [...shown, { key: Math.random(), dialog }], true);

export function ShownDialogs(): ReactNode {
  useEffect(() => () => useShown.setState([], true), []);
  return useShown().map(({ key, dialog }) => (
    <Close key={key} value={() => useShown.setState((shown) => shown.filter((other) => other.key !== key), true)}>
      {dialog}
    </Close>
  ));
}

/** The browser's own modal, which holds the focus, closes on Escape and gives the focus back. */
export function Dialog(props: { title: string; onClose?: () => void; children: ReactNode }): ReactNode {
  const close = props.onClose ?? use(Close);
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return createPortal(
    // A file picker or a dialog within this one sends a `cancel` of its own up through it.
    <dialog ref={ref} aria-labelledby={id} onCancel={({ target }) => target === ref.current && close()}>
      <header>
        <h2 id={id} dir="auto">
          {props.title}
        </h2>
        <button type="button" className="button quiet square" aria-label="Close" onClick={close}>
          <X />
        </button>
      </header>
      <Close value={close}>{props.children}</Close>
    </dialog>,
    document.body,
  );
}

/** The one way to ask before something that cannot be undone. `effects` lists what else it does. */
export function confirmed(text: string, verb: ReactNode, effects: string[] = []): Promise<boolean> {
  settle();
  return new Promise((answer) => show(<Question {...{ text, verb, effects, answer }} />));
}

/** What a write would take with it. The server works that out by trying it, and refuses as it would refuse the write. */
export async function effectsOf(...[method, path, ...rest]: Parameters<typeof request>): Promise<string[]> {
  return (await request<{ effects: string[] }>(method, withQuery(path, { dryRun: "true" }), ...rest)).effects;
}

function Question(props: {
  text: string;
  verb: ReactNode;
  effects: string[];
  answer: (yes: boolean) => void;
}): ReactNode {
  const close = use(Close);
  const settling = useSettling();
  useEffect(() => () => props.answer(false), []);
  function agree(): void {
    if (settling) return;
    props.answer(true);
    close();
  }
  return (
    <Dialog title="Are you sure?">
      <div className="stack">
        <p>{props.text}</p>
        {props.effects.length > 0 && (
          <ul className="items" aria-label="What else it does">
            {props.effects.map((effect) => (
              <li key={effect}>
                <Named text={effect} />
              </li>
            ))}
          </ul>
        )}
        <footer className="row end">
          <button type="button" className="button" onClick={close}>
            Cancel
          </button>
          <button type="button" className="button danger" aria-disabled={settling} onClick={agree}>
            {props.verb}
          </button>
        </footer>
      </div>
    </Dialog>
  );
}
