import { X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { cell } from "../data/cell.ts";

interface Props {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** The browser's own modal, which holds the focus, closes on Escape and gives the focus back. */
export function Dialog({ title, onClose, children }: Props): VNode {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>(":is(input, textarea, select):enabled")?.focus();
    return () => dialog?.close();
  }, []);
  // A file picker that is dismissed sends a `cancel` of its own up through the dialog.
  const cancel = ({ target }: Event): unknown => target === ref.current && onClose();
  return (
    <dialog ref={ref} aria-labelledby={id} onCancel={cancel}>
      <header>
        <h2 id={id} dir="auto">
          {title}
        </h2>
        <button type="button" class="button quiet square" aria-label="Close" onClick={onClose}>
          <X />
        </button>
      </header>
      {children}
    </dialog>
  );
}

const asked = cell<{ question: string; verb: ComponentChildren; answer: (yes: boolean) => void } | undefined>(
  undefined,
);

export async function confirmed(question: string, verb: ComponentChildren): Promise<boolean> {
  const yes = await new Promise<boolean>((answer) => asked.set({ question, verb, answer }));
  asked.set(undefined);
  return yes;
}

export function Confirmation(): VNode | null {
  const current = asked.use();
  if (!current) return null;
  return (
    <Dialog title="Are you sure?" onClose={() => current.answer(false)}>
      <p>{current.question}</p>
      <footer class="row end">
        <button type="button" class="button" onClick={() => current.answer(false)}>
          Cancel
        </button>
        <button type="button" class="button danger" onClick={() => current.answer(true)}>
          {current.verb}
        </button>
      </footer>
    </Dialog>
  );
}
