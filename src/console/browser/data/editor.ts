// Editing a record: only what changed is sent, and only onto the version that was read.
import { useEffect, useMemo, useState } from "react";
import { listOf, objectOf } from "../../../text/json.ts";
import { confirmed, effectsOf } from "../ui/dialog.tsx";
import { toast } from "./action.ts";
import { type Answer, exchange, Refusal, refresh, request, withQuery } from "./api.ts";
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
  /** The field that a new record's id is made from, unless one is typed. */
  idFrom?: keyof T;
  /** What to ask if a new record would take the place of another. Without it, that is refused. */
  replacing?: string;
  /** For a record that takes no `PATCH`. It is sent whole, and still only onto the version that was read. */
  replaceWith?: "POST";
  /** Between the record and the form's fields, where they differ. */
  toFields?: (record: never) => T;
  toRecord?: (fields: T) => object;
  /** Fields that count as one: a change to any sends them all, and clashes with someone else's change to any. */
  sentTogether?: string[];
  onSaved?: (record: T) => unknown;
}

export interface Editor<T extends object> extends Draft<T> {
  base: Version<T>;
  isNew: boolean;
  /** What is saved but cannot work. */
  warnings: string[];
  /** Fields that someone else changed too. The next save overwrites theirs. */
  clashes: Clash[];
  takeTheirs: () => void;
  /** Returns false while the form still holds something to save or to read. */
  save: (signal: AbortSignal) => Promise<false | undefined>;
}

const read = async <T>(path: string, signal: AbortSignal): Promise<Version<T>> => ({
  ...(await exchange<T>("GET", path, undefined, { signal })),
  path,
});

export const useVersion = <T>(path: string | undefined): Query<Version<T>> =>
  useLoad(path && `version ${path}`, (signal) => read<T>(path ?? "", signal));

const warningsOf = ({ record }: Version<unknown>): string[] => listOf(objectOf(record).warnings).map(String);

/** Asks first, if the write would take anything with it. Returns nothing if the user says no. */
async function send<T>(...write: Parameters<typeof exchange>): Promise<Answer<T> | undefined> {
  const effects = await effectsOf(...write);
  if (effects.length > 0 && !(await confirmed("Saving also does this:", "Save", effects))) return undefined;
  return exchange<T>(...write).finally(refresh);
}

export function useEditor<T extends object>(loaded: Version<T>, editing: Editing<T>, kept?: Unsaved<T>): Editor<T> {
  const {
    idFrom,
    replaceWith,
    toFields = (record: T) => record,
    toRecord = (fields: T) => fields,
    sentTogether = [],
  } = editing;
  const inFields = (version: Version<T>): Version<T> => ({ ...version, record: toFields(version.record as never) });
  const latest = useMemo(() => (loaded.path ? inFields(loaded) : loaded), [loaded]);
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

  async function create(fields: T, signal: AbortSignal): Promise<Version<T> | undefined> {
    const name = idFrom && !objectOf(fields).id ? String(fields[idFrom]) : undefined;
    const id = name && (await request<object>("GET", withQuery(`/ids${editing.path}`, { name })));
    const body = { ...toRecord(fields), ...id };
    async function replace(error: unknown): Promise<Answer<T> | undefined> {
      if (!(editing.replacing && error instanceof Refusal && error.status === 412)) throw error;
      return (await confirmed(editing.replacing, "Replace")) ? send("POST", editing.path, body, { signal }) : undefined;
    }
    const made = await send<T>("POST", editing.path, body, { signal, headers: { "if-none-match": "*" } }).catch(
      replace,
    );
    return made && inFields({ ...made, path: `${editing.path}/${String(objectOf(made.record).id)}` });
  }

  /** If the record has changed meanwhile, the edit goes onto the newer version, unless the two changed the same field. */
  async function update(
    path: string,
    from: Version<T>,
    mine: Patch,
    signal: AbortSignal,
  ): Promise<Version<T> | undefined> {
    const record = objectOf(toRecord(patched(from.record, mine)));
    const patch = patchOf(toRecord(from.record), record);
    if (sentTogether.some((name) => name in patch)) for (const name of sentTogether) patch[name] = record[name];
    const options = { signal, headers: { "if-match": from.etag ?? "" } };
    try {
      const saved = await (replaceWith
        ? send<T>(replaceWith, editing.path, record, options)
        : send<T>("PATCH", path, patch, options));
      return saved && inFields({ ...saved, path });
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 412)) throw error;
      const newer = inFields(await read(path, signal));
      if (newer.etag === from.etag) throw error;
      const theirs = patchOf(from.record, newer.record);
      const together = sentTogether.some((name) => name in mine) ? sentTogether : [];
      const asRead = Object.fromEntries(together.map((name) => [name, objectOf(from.record)[name] ?? null]));
      const clashes = clashesOf({ ...asRead, ...mine }, theirs);
      if (clashes.length === 0) return update(path, newer, mine, signal);
      rebase(newer, { ...asRead, ...patchOf(base.record, typed()) });
      setConflict({ clashes, theirs });
      return undefined;
    }
  }

  async function save(signal: AbortSignal): Promise<false | undefined> {
    const sent = typed();
    const changes = patchOf(base.record, sent);
    if (base.path && isEmpty(changes)) return undefined;
    const saved = await (base.path ? update(base.path, base, changes, signal) : create(sent, signal));
    if (!saved) return false;
    const typedSince = patchOf(sent, typed());
    const isWarned = warningsOf(saved).some((warning) => !warningsOf(base).includes(warning));
    rebase(saved, typedSince);
    if (!isEmpty(typedSince)) toast("Saved, but not what you have typed since.", "warn");
    else if (isWarned) toast("Saved, with a warning.", "warn");
    else toast("Saved.");
    if (isEmpty(typedSince) || !base.path) await editing.onSaved?.(saved.record);
    return isWarned || !isEmpty(typedSince) ? false : undefined;
  }

  return {
    ...draft,
    base,
    isNew: !base.path,
    warnings: warningsOf(base),
    clashes: conflict?.clashes ?? [],
    takeTheirs: () => rebase(base, patchOf(base.record, patched(typed(), conflict?.theirs ?? {}))),
    discard: () => rebase(latest),
    save,
  };
}
