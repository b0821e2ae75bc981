// The frame of every form that edits a record, as a dialog or as a page.
import { type ReactNode, use, useEffect, useRef } from "react";
import { type Editing, type Editor, type Unsaved, useEditor, useVersion, type Version } from "../data/editor.ts";
import { unsaved } from "../data/unsaved.ts";
import { Close, Dialog } from "./dialog.tsx";
import { DialogForm, PageForm, RemoveButton } from "./form.tsx";
import { Loaded } from "./states.tsx";

interface Props<T extends object> extends Editing<T> {
  id?: string;
  children: (editor: Editor<T>) => ReactNode;
}

interface DialogProps<T extends object> extends Props<T> {
  title: string;
  /** What a new record starts as, when there is no `id`. */
  blank?: Partial<T>;
  /** Names the button that saves a new record. */
  verb?: string;
  /** What removing the record means. Without it, the dialog cannot remove it. */
  removal?: string;
}

/** Closing it discards what was typed, and calls off a save that is under way. */
export function EditorDialog<T extends object>(props: DialogProps<T>): ReactNode {
  const query = useVersion<T>(props.id && `${props.path}/${props.id}`);
  return (
    <Dialog title={props.title}>
      <Loaded query={props.id ? query : { data: { record: (props.blank ?? {}) as T } }}>
        {(latest) => <InDialog {...props} latest={latest} />}
      </Loaded>
    </Dialog>
  );
}

function InDialog<T extends object>(props: DialogProps<T> & { latest: Version<T> }): ReactNode {
  const { removal } = props;
  const close = use(Close);
  const editor = useEditor(props.latest, props);
  const { path } = editor.base;
  return (
    <DialogForm
      draft={editor}
      save={editor.save}
      verb={path ? undefined : props.verb}
      aside={path && removal && <RemoveButton path={path} confirm={removal} onDone={close} />}
    >
      {props.children(editor)}
    </DialogForm>
  );
}

export function EditorPage<T extends object>(props: Props<T>): ReactNode {
  const query = useVersion<T>(props.id ? `${props.path}/${props.id}` : props.path);
  return <Loaded query={query}>{(latest) => <OnPage {...props} latest={latest} />}</Loaded>;
}

function OnPage<T extends object>({ latest, children, ...editing }: Props<T> & { latest: Version<T> }): ReactNode {
  const kept = useRef(unsaved.get(latest.path) as Unsaved<T> | undefined);
  const editor = useEditor(latest, editing, kept.current);
  const { base, changes, dirty } = editor;
  useEffect(() => {
    if (dirty) unsaved.set(latest.path, { base, changes });
    else unsaved.delete(latest.path);
  });

  // The page may have been left by the time that its save ends.
  async function save(signal: AbortSignal): Promise<false | undefined> {
    const outcome = await editor.save(signal);
    if (outcome !== false) unsaved.delete(latest.path);
    return outcome;
  }
  return (
    <PageForm draft={editor} save={save}>
      {children(editor)}
    </PageForm>
  );
}
