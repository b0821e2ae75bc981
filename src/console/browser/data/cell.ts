import { useLayoutEffect, useState } from "preact/hooks";

/** A value that outlives components. Those that `use` it redraw when it changes. */
export interface Cell<T> {
  get(): T;
  set(value: T): void;
  use(): T;
}

export function cell<T>(initial: T): Cell<T> {
  let current = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => current,
    set(value) {
      current = value;
      for (const listener of listeners) listener();
    },
    use() {
      const [, setSeen] = useState(() => current);
      useLayoutEffect(() => {
        const listener = (): void => setSeen(() => current);
        listeners.add(listener);
        listener();
        return () => void listeners.delete(listener);
      }, []);
      return current;
    },
  };
}
