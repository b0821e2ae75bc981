import { cell } from "./cell.ts";

/** A form's record: what is saved, under the fields that the user has changed. */
export interface Draft<T> {
  value: T;
  changes: Partial<T>;
  dirty: boolean;
  set: (changes: Partial<T>) => void;
  /** The props that tie a control to one field. */
  bind: <K extends keyof T>(name: K) => { value: T[K]; onChange: (value: T[K]) => void };
  discard: () => void;
}

/** Edits are kept apart from the records that they change, so neither fresh data nor a visit to another page loses them. */
const edits = cell<ReadonlyMap<string, object>>(new Map());

export const hasUnsavedEdits = (): boolean => edits.get().size > 0;

export function useDraft<T extends object>(key: string, saved: T): Draft<T> {
  const changes: Partial<T> = edits.use().get(key) ?? {};

  function keep(kept: [string, unknown][]): void {
    const all = new Map(edits.get());
    if (kept.length === 0) all.delete(key);
    else all.set(key, Object.fromEntries(kept));
    edits.set(all);
  }

  function set(more: object): void {
    const before = new Map(Object.entries(saved));
    const differs = ([name, value]: [string, unknown]): boolean =>
      JSON.stringify(value ?? "") !== JSON.stringify(before.get(name) ?? "");
    keep(Object.entries({ ...edits.get().get(key), ...more }).filter(differs));
  }

  const value = { ...saved, ...changes };
  return {
    value,
    changes,
    dirty: Object.keys(changes).length > 0,
    set,
    bind: (name) => ({ value: value[name], onChange: (next) => set({ [name]: next }) }),
    discard: () => keep([]),
  };
}
