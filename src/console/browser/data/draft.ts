import {
  type DefaultValues,
  type FieldError,
  get,
  type Path,
  type PathValue,
  type UseFormReturn,
  useForm,
} from "react-hook-form";
import { isEmpty, patchOf } from "./patch.ts";

/** The props that tie a control to one field. `null` clears it. */
export interface Bound<V> {
  name: string;
  value: V;
  onChange: (value: V | null) => void;
  error?: string;
}

/** What is in a form. It goes when the form does. */
export interface Draft<T extends object> {
  form: UseFormReturn<T>;
  value: T;
  changes: Partial<T>;
  dirty: boolean;
  set: (changes: { [K in keyof T]?: T[K] | null }) => void;
  /** Takes a path, such as `limits.steps`. The server names a faulty field by the same path. */
  bind: <P extends Path<T>>(name: P) => Bound<PathValue<T, P>>;
  discard: () => void;
}

export function useDraft<T extends object>(initial: T): Draft<T> {
  const form = useForm<T>({ defaultValues: initial as DefaultValues<T> });
  const value = form.watch();
  const { defaultValues = {}, errors } = form.formState;
  const changes = patchOf(defaultValues, value);

  function change(name: Path<T>, next: unknown): void {
    form.setValue(name, next as PathValue<T, Path<T>>);
    form.clearErrors(name);
  }

  return {
    form,
    value,
    changes: changes as Partial<T>,
    dirty: !isEmpty(changes),
    set: (some) => Object.entries(some).forEach(([name, next]) => change(name as Path<T>, next)),
    bind: (name) => ({
      name,
      value: get(value, name),
      onChange: (next) => change(name, next),
      error: (get(errors, name) as FieldError | undefined)?.message,
    }),
    discard: () => form.reset(),
  };
}
