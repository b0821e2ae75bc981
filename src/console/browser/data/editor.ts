// Editing a record: only what changed is sent, and only onto the version that was read.
import { useEffect, useState } from "react";
import { toast } from "./action.ts";
import { type Answer, exchange, Refusal, refresh } from "./api.ts";
import { type Draft, useDraft } from "./draft.ts";
import { type Clash, clashesOf, isEmpty, type Patch, patched, patchOf } from "./patch.ts";
import { type Query, useLoad } from "./query.ts";

/** A record as the server had it at one moment. A new one has no `path` yet. */
export interface Version<T> extends Answer<T> {
  path?: string;
}

/** Edits that are not saved yet, and what they were made on. */
export interface Unsaved<T> {
  base: Version<T>;
  changes: Patch;
}

export interface Editing<T> {
  /** The record's path, or that of its collection if it has an `id` or is new. */
  path: string;
  /** For a record that takes no `PATCH`. It is sent whole, and still only onto the version that was read. */
  replaceWith?: "PUT" | "POST";
  /** Makes the form's fields of the record, where they differ. */
  toFields?: (record: never) => T;
  /** Asks about an edit before it is sent. */
  agree?: (changes: Patch, before: Version<T>) => Promise<boolean>;
  onSaved?: (record: T) => unknown;
}

export interface Editor<T extends object> extends Draft<T> {
  base: Version<T>;
  isNew: boolean;
  /** Fields that someone else changed too. The next save overwrites theirs. */
  clashes: Clash[];
  takeTheirs: () => void;
  /** Returns false while the form still holds something that is not saved. */
  save: (signal: AbortSignal) => Promise<false | undefined>;
}

const toVersion = <T>({ record, etag }: Answer<unknown>, path: string, { toFields }: Editing<T>): Version<T> => ({
  record: toFields ? toFields(record as never) : (record as T),
  etag,
  path,
});

const read = async <T>(path: string, editing: Editing<T>, signal: AbortSignal): Promise<Version<T>> =>
  toVersion(await exchange("GET", path, undefined, { signal }), path, editing);

export const useVersion = <T>(path: string | undefined, editing: Editing<T>): Query<Version<T>> =>
  useLoad(path && `version ${path}`, (signal) => read(path ?? "", editing, signal));

export function useEditor<T extends object>(latest: Version<T>, editing: Editing<T>, kept?: Unsaved<T>): Editor<T> {
  const [base, setBase] = useState(kept?.base ?? latest);
  const [conflict, setConflict] = useState<{ clashes: Clash[]; theirs: Patch }>();
  const draft = useDraft(base.record);
  const typed = (): T => patched({} as T, draft.form.getValues());

  function rebase(onto: Version<T>, changes: Patch = {}): void {
    setBase(onto);
    setConflict(undefined);
    draft.form.reset(onto.record);
    draft.form.reset(patched(onto.record, changes), { keepDefaultValues: true });
  }

  useEffect(() => kept && rebase(kept.base, kept.changes), []);
  // Until something is typed, the form follows the record.
  useEffect(() => {
    if (latest.path && latest !== base && isEmpty(patchOf(base.record, typed()))) rebase(latest);
  }, [latest]);

  async function create(record: T, signal: AbortSignal): Promise<Version<T>> {
    const options = { signal, headers: { "if-none-match": "*" } };
    const made = await exchange<{ id: string }>("POST", editing.path, record, options);
    return toVersion(made, `${editing.path}/${made.record.id}`, editing);
  }

  /** If the record has changed meanwhile, the edit goes onto the newer version, unless the two changed the same field. */
  async function update(
    path: string,
    from: Version<T>,
    mine: Patch,
    signal: AbortSignal,
  ): Promise<Version<T> | undefined> {
    try {
      const headers = from.etag ? { "if-match": from.etag } : undefined;
      const { replaceWith: method = "PATCH" } = editing;
      const body = method === "PATCH" ? mine : patched(from.record, mine);
      return toVersion(
        await exchange(method, method === "POST" ? editing.path : path, body, { signal, headers }),
        path,
        editing,
      );
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 412)) throw error;
      const newer = await read(path, editing, signal);
      if (newer.etag === from.etag) throw error;
      const theirs = patchOf(from.record, newer.record);
      const clashes = clashesOf(mine, theirs);
      if (clashes.length === 0) return update(path, newer, mine, signal);
      rebase(newer, patchOf(base.record, typed()));
      setConflict({ clashes, theirs });
      return undefined;
    }
  }

  async function save(signal: AbortSignal): Promise<false | undefined> {
    const sent = typed();
    const changes = patchOf(base.record, sent);
    if (base.path && isEmpty(changes)) return undefined;
    if ((await editing.agree?.(changes, base)) === false) return false;
    const saved = await (base.path ? update(base.path, base, changes, signal) : create(sent, signal)).finally(refresh);
    if (!saved) return false;
    const typedSince = patchOf(sent, typed());
    rebase(saved, typedSince);
    toast(isEmpty(typedSince) ? "Saved." : "Saved, but not what you have typed since.");
    if (!isEmpty(typedSince)) return false;
    await editing.onSaved?.(saved.record);
    return undefined;
  }

  return {
    ...draft,
    base,
    isNew: !base.path,
    clashes: conflict?.clashes ?? [],
    takeTheirs: () => rebase(base, patchOf(base.record, patched(typed(), conflict?.theirs ?? {}))),
    discard: () => rebase(latest),
    save,
  };
}
