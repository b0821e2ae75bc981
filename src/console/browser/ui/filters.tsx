// Controls that keep their value in the address, under `name`.
import { type ReactNode, useEffect, useRef } from "react";
import { useParam } from "../data/route.ts";
import { Button } from "./button.tsx";
import { type Option, Select } from "./fields.tsx";

type Props = { name: string; label: string };

export const Filter = ({ name, ...select }: Props & { none?: string; options: readonly Option[] }): ReactNode => (
  <Select {...select} {...useParam(name)} />
);

/** It waits for a whole value, since half a name or half a year is a slow search for nothing. */
export function TypedFilter({ name, label, type }: Props & { type: "date" | "search" }): ReactNode {
  const { value, onChange } = useParam(name);
  const input = useRef<HTMLInputElement>(null);
  // React's own `onChange` comes with every key, and the browser's only once the value is whole.
  useEffect(() => {
    if (!input.current) return;
    input.current.onchange = () => input.current?.validity.valid && onChange(input.current.value.trim());
  });
  useEffect(() => {
    if (input.current) input.current.value = value;
  }, [value]);
  return (
    <label>
      {label}
      <input ref={input} type={type} min="1970-01-01" max="9999-01-01" />
    </label>
  );
}

/** For one that a link has set. */
export function ClearFilter({ name, label }: Props): ReactNode {
  const { value, onChange } = useParam(name);
  return value && <Button onClick={() => onChange("")}>{label} ✕</Button>;
}
