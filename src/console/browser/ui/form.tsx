import { type ComponentProps, type ReactNode, use, useEffect, useRef, useState } from "react";
import type { Path } from "react-hook-form";
import { printJson } from "../../../text/json.ts";
import { useAction } from "../data/action.ts";
import { messageOf, Refusal, write } from "../data/api.ts";
import type { Draft } from "../data/draft.ts";
import type { Editor } from "../data/editor.ts";
import { unsaved } from "../data/unsaved.ts";
import { Button } from "./button.tsx";
import { Close, confirmed, Dialog, effectsOf } from "./dialog.tsx";
import { Named } from "./names.tsx";
import { Notice } from "./states.tsx";

interface Props<T extends object> {
  children: ReactNode;
  /** May return a few words that say how it went, or false to keep a dialog open. */
  save: (signal: AbortSignal) => Promise<string | false | void>;
  draft?: Draft<T> | Editor<T>;
}

/** The control of the field at this path, or of the list or table that holds it. */
const controlOf = (form: HTMLFormElement | null, path: string): HTMLInputElement | undefined =>
  [...(form?.querySelectorAll<HTMLInputElement>("[name]") ?? [])].find(({ name }) => `${path}.`.startsWith(`${name}.`));

function labelOf(form: HTMLFormElement | null, path: string): string {
  const control = controlOf(form, path);
  return control?.labels?.[0]?.textContent ?? (control?.title || control?.ariaLabel) ?? path.replaceAll(".", " › ");
}

const reveal = (element: HTMLElement | null): void => element?.scrollIntoView({ block: "nearest" });

interface Submission {
  form: ComponentProps<"form">;
  /** What went wrong, where no field can show it. */
  trouble: ReactNode;
  warnings: ReactNode;
  element: HTMLFormElement | null;
  busy: boolean;
  abort: () => void;
}

function useSubmit<T extends object>({ save, draft }: Props<T>, onDone?: () => void): Submission {
  const [element, ref] = useState<HTMLFormElement | null>(null);
  const editor = draft && "clashes" in draft ? draft : undefined;
  const saving = useRef<AbortController>(undefined);
  const [error, setError] = useState<string>();

  const { busy, run } = useAction((failure) => {
    if (saving.current?.signal.aborted) return;
    const faults = Object.entries(failure instanceof Refusal ? failure.fields : {});
    let placed = 0;
    for (const [path, message] of faults.toReversed()) {
      const control = controlOf(element, path);
      // Only a `Field` has a place for a fault.
      if (!draft || !control?.closest(".field")) continue;
      draft.form.setError(control.name as Path<T>, { message: String(message) });
      control.closest("details")?.setAttribute("open", "");
      control.focus();
      placed++;
    }
    if (placed === 0 || placed < faults.length) setError(messageOf(failure));
  });

  async function submit(): Promise<string | undefined> {
    setError(undefined);
    draft?.form.clearErrors();
    saving.current = new AbortController();
    const said = await save(saving.current.signal);
    if (said !== false) onDone?.();
    return said || undefined;
  }

  return {
    element,
    busy,
    abort() {
      saving.current?.abort();
      setError(undefined);
    },
    form: {
      ref,
      onSubmit(event) {
        event.preventDefault();
        // React would pass it on to the form of the page under a dialog.
        event.stopPropagation();
        run(submit);
      },
    },
    warnings: editor?.warnings.map((text) => (
      <Notice key={text} tone="warn">
        <Named text={text.replace(/^[\w.]+(?=: )/, (path) => labelOf(element, path))} />
      </Notice>
    )),
    trouble: (error || editor?.clashes[0]) && (
      <div ref={reveal} className="stack tight">
        {editor && <Conflict {...editor} form={element} />}
        {error && (
          <Notice tone="bad">
            <Named text={error} />
          </Notice>
        )}
      </div>
    ),
  };
}

function inWords(value: unknown): string {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  const parts = value instanceof Object ? Object.values(value).map(inWords) : [value ?? ""];
  return parts.map((part) => (typeof part === "string" ? part : printJson(part))).join(", ") || "Nothing";
}

function Conflict({
  clashes,
  takeTheirs,
  form,
}: Pick<Editor<object>, "clashes" | "takeTheirs"> & { form: HTMLFormElement | null }): ReactNode {
  if (clashes.length === 0) return null;
  return (
    <Notice tone="bad">
      <div className="stack tight conflict">
        <p>Not saved: someone else has changed this too. Save again to replace theirs with yours.</p>
        {clashes.map(({ path, mine, theirs }) => (
          <dl key={path} className="facts">
            <dt>Field</dt>
            <dd>{labelOf(form, path)}</dd>
            <dt>Theirs</dt>
            <dd>
              <bdi>{inWords(theirs)}</bdi>
            </dd>
            <dt>Yours</dt>
            <dd>
              <bdi>{inWords(mine)}</bdi>
            </dd>
          </dl>
        ))}
        <div>
          <Button onClick={takeTheirs}>Keep theirs</Button>
        </div>
      </div>
    </Notice>
  );
}

/** A page that is a form. A bar to save or discard shows while anything has changed. */
export function PageForm<T extends object>(props: Props<T> & { draft: Draft<T> }): ReactNode {
  const { form, trouble, warnings, busy, abort } = useSubmit(props);
  function discard(): void {
    abort();
    props.draft.discard();
  }
  return (
    <form className="stack loose" {...form}>
      {warnings}
      {props.children}
      {(props.draft.dirty || busy) && (
        <div className="save-bar">
          {trouble}
          <div className="row">
            <span className="grow">Unsaved changes</span>
            <Button onClick={discard}>Discard</Button>
            <button type="submit" className="button primary" aria-busy={busy}>
              Save
            </button>
          </div>
        </div>
      )}
    </form>
  );
}

interface DialogProps<T extends object> extends Props<T> {
  verb?: string;
  /** Another action, at the other end of the footer. */
  aside?: ReactNode;
}

/** However its dialog is closed, what was typed is discarded and a save that is under way is called off. */
export function DialogForm<T extends object>(props: DialogProps<T>): ReactNode {
  const close = use(Close);
  const { form, element, trouble, warnings, busy, abort } = useSubmit(props, close);
  useEffect(() => element?.querySelector<HTMLElement>(":is(input, textarea, select):enabled")?.focus(), [element]);
  useEffect(() => abort, []);
  return (
    <form className="stack" data-unsaved={props.draft?.dirty} {...form}>
      {props.children}
      {warnings}
      {trouble}
      <footer className="row">
        <span className="grow">{props.aside}</span>
        <Button onClick={close}>Cancel</Button>
        <button type="submit" className="button primary" aria-busy={busy}>
          {props.verb ?? "Save"}
        </button>
      </footer>
    </form>
  );
}

/** For a form that does something other than edit a record, which is what `EditorDialog` is for. */
export const FormDialog = <T extends object>({
  title,
  onClose,
  ...form
}: DialogProps<T> & { title: string; onClose?: () => void }): ReactNode => (
  <Dialog title={title} onClose={onClose}>
    <DialogForm {...form} />
  </Dialog>
);

const REMOVED = { Remove: "Removed.", Revoke: "Revoked.", Disconnect: "Disconnected." };

interface Removal {
  path: string;
  confirm: string;
  verb?: keyof typeof REMOVED;
  onDone?: () => void;
}

/** Asks first, and lists what else would go. */
export function RemoveButton({ path, confirm, verb = "Remove", onDone }: Removal): ReactNode {
  async function remove(): Promise<string | undefined> {
    if (!(await confirmed(confirm, verb, await effectsOf("DELETE", path)))) return undefined;
    await write("DELETE", path);
    onDone?.();
    unsaved.delete(path);
    return REMOVED[verb];
  }
  return (
    <Button look="danger" action={remove}>
      {verb}
    </Button>
  );
}
