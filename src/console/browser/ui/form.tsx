import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction, type Work } from "../data/action.ts";
import { write } from "../data/api.ts";
import { Button } from "./button.tsx";
import { Dialog } from "./dialog.tsx";
import { Notice } from "./states.tsx";

interface Props {
  children: ComponentChildren;
  save: Work;
  /** Dropped once it is saved. */
  draft?: { dirty: boolean; discard: () => void };
}

function useSubmit(
  { save, draft }: Props,
  onDone?: () => void,
): { busy: boolean; error: string; submit: (event: Event) => void } {
  const [error, setError] = useState("");
  const { busy, run } = useAction(setError);
  function submit(event: Event): void {
    event.preventDefault();
    setError("");
    run(async () => {
      const said = await save();
      draft?.discard();
      onDone?.();
      return said;
    });
  }
  return { busy, error, submit };
}

/** A page that is a form. A bar to save or discard shows while anything has changed. */
export function PageForm(props: Props & Required<Pick<Props, "draft">>): VNode {
  const { busy, error, submit } = useSubmit(props);
  return (
    <form class="stack loose" onSubmit={submit}>
      {props.children}
      {props.draft.dirty && (
        <div class="save-bar">
          {error && <Notice tone="bad">{error}</Notice>}
          <div class="row">
            <span class="grow">Unsaved changes</span>
            <Button onClick={props.draft.discard}>Discard</Button>
            <button type="submit" class="button primary" aria-busy={busy}>
              Save
            </button>
          </div>
        </div>
      )}
    </form>
  );
}

interface DialogProps extends Props {
  title: string;
  verb?: string;
  onClose: () => void;
  /** Another action, at the other end of the footer. */
  aside?: ComponentChildren;
}

/** Escape keeps the draft for next time. Only Cancel drops it. */
export function FormDialog(props: DialogProps): VNode {
  const { title, verb = "Save", onClose, draft } = props;
  const { busy, error, submit } = useSubmit(props, onClose);
  function cancel(): void {
    draft?.discard();
    onClose();
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        {props.children}
        {error && <Notice tone="bad">{error}</Notice>}
        <footer class="row">
          <span class="grow">{props.aside}</span>
          <Button onClick={cancel}>Cancel</Button>
          <button type="submit" class="button primary" aria-busy={busy}>
            {verb}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

export function RemoveButton({ path, confirm, onDone }: { path: string; confirm: string; onDone?: () => void }): VNode {
  async function remove(): Promise<string> {
    await write("DELETE", path);
    onDone?.();
    return "Removed.";
  }
  return (
    <Button look="danger" confirm={confirm} action={remove}>
      Remove
    </Button>
  );
}
