import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { createPortal } from "react-dom";
import { create } from "zustand";
import { settle, useSettling } from "../data/gesture.ts";

/** The browser's own modal, which holds the focus, closes on Escape and gives the focus back. */
export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>(":is(input, textarea, select):enabled")?.focus();
    return () => dialog?.close();
  }, []);
  return createPortal(
    // A file picker or a dialog within this one sends a `cancel` of its own up through it.
    <dialog ref={ref} aria-labelledby={id} onCancel={({ target }) => target === ref.current && onClose()}>
      <header>
        <h2 id={id} dir="auto">
          {title}
        </h2>
        <button type="button" className="button quiet square" aria-label="Close" onClick={onClose}>
          <X />
        </button>
      </header>
      {children}
    </dialog>,
    document.body,
  );
}

interface Question {
  text: string;
  verb: ReactNode;
  alsoGoes: string[];
  answer: (yes: boolean) => void;
}

const useQuestion = create<Question | undefined>(() => undefined);

/** The one way to ask before something that cannot be undone. `alsoGoes` lists what it takes with it. */
export async function confirmed(text: string, verb: ReactNode, alsoGoes: string[] = []): Promise<boolean> {
  settle();
  const yes = await new Promise<boolean>((answer) => useQuestion.setState({ text, verb, alsoGoes, answer }, true));
  useQuestion.setState(undefined, true);
  return yes;
}

export function Confirmation(): ReactNode {
  const question = useQuestion();
  const settling = useSettling();
  if (!question) return null;
  const { text, verb, alsoGoes, answer } = question;
  return (
    <Dialog title="Are you sure?" onClose={() => answer(false)}>
      <div className="stack">
        <p>{text}</p>
        {alsoGoes.length > 0 && (
          <ul className="items" aria-label="What else goes">
            {alsoGoes.map((line, index) => (
              <li key={index}>{line}</li>
            ))}
          </ul>
        )}
        <footer className="row end">
          <button type="button" className="button" onClick={() => answer(false)}>
            Cancel
          </button>
          <button
            type="button"
            className="button danger"
            aria-disabled={settling}
            onClick={() => settling || answer(true)}
          >
            {verb}
          </button>
        </footer>
      </div>
    </Dialog>
  );
}
