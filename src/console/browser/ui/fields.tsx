import { Search } from "lucide-react";
import { type ComponentProps, type ReactNode, useId, useState } from "react";
import { printJson } from "../../../text/json.ts";
import { messageOf } from "../data/api.ts";
import { LINES, type Notation, OPTIONAL } from "./notations.ts";

interface Labelled {
  label: string;
  hint?: ReactNode;
  error?: string;
}

type Tie = { id: string; "aria-describedby": string; "aria-invalid": boolean };

export function Field({ label, hint, error, children }: Labelled & { children: (tie: Tie) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": `${id}-note`, "aria-invalid": Boolean(error) })}
      {(error || hint) && (
        <small id={`${id}-note`} role={error && "alert"} className={error && "fault"}>
          {error || hint}
        </small>
      )}
    </div>
  );
}

interface TextProps<V>
  extends Labelled,
    Pick<ComponentProps<"input">, "name" | "type" | "placeholder" | "required" | "disabled" | "maxLength"> {
  value: V | null | undefined;
  onChange: (value: V) => void;
  /** Makes it a box of at least this many lines. */
  rows?: number;
  /** For ids, patterns and JSON. */
  code?: boolean;
  suggestions?: string[];
}

export function TextField(props: TextProps<string> & { onInvalid?: () => void; fault?: string }): ReactNode {
  const { label, hint, error, value, onChange, rows, code, suggestions, fault = "", ...rest } = props;
  const listId = useId();
  const shared = {
    ...rest,
    value: value ?? "",
    className: code ? "mono" : undefined,
    dir: code ? "ltr" : "auto",
    spellCheck: !code,
    autoComplete: "off",
    // The browser does not submit a form while one of its fields has a fault.
    ref: (control: HTMLInputElement | HTMLTextAreaElement | null) => control?.setCustomValidity(fault),
    onChange: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  };
  return (
    <Field label={label} hint={hint} error={error}>
      {(tie) =>
        rows ? (
          <textarea {...tie} {...shared} rows={rows} />
        ) : (
          <>
            <input {...tie} {...shared} list={suggestions && listId} />
            <datalist id={listId}>
              {suggestions?.map((text) => (
                <option key={text} value={text} />
              ))}
            </datalist>
          </>
        )
      }
    </Field>
  );
}

/** A value that is typed as text. The text stays as it was typed, for as long as it stands for the value. */
export function ParsedField<V>({
  as,
  value,
  onChange,
  ...rest
}: TextProps<NoInfer<V>> & { as: Notation<V> }): ReactNode {
  const [typed, setTyped] = useState<{ text: string; value: unknown; fault?: string; named?: boolean }>();
  const current = typed && printJson(typed.value ?? null) === printJson(value ?? null) ? typed : undefined;

  function change(text: string): void {
    try {
      const parsed = as.parse(text);
      setTyped({ text, value: parsed });
      onChange(parsed);
    } catch (error) {
      // It still counts as a change, though one that cannot be saved.
      setTyped({ text, value: text, fault: messageOf(error) });
      onChange(text as V);
    }
  }

  return (
    <TextField
      {...rest}
      value={
        current?.text ??
        (value === undefined || value === null ? "" : typeof value === "string" ? value : as.print(value))
      }
      fault={current?.fault}
      error={current?.named ? current.fault : rest.error}
      onChange={change}
      onInvalid={() => current && setTyped({ ...current, named: true })}
    />
  );
}

export const LinesField = (props: TextProps<string[]>): ReactNode => (
  <ParsedField as={LINES} rows={3} hint="One on each line." {...props} />
);

/** Emptying it clears the value. */
export const OptionalField = (props: TextProps<string | null>): ReactNode => <ParsedField as={OPTIONAL} {...props} />;

export const IdField = ({
  isNew,
  ...props
}: Omit<TextProps<string | null>, "label"> & { isNew: boolean }): ReactNode => (
  <OptionalField label="Id" code placeholder="Made from the name" disabled={!isNew} {...props} />
);

export const TimeZoneField = (props: Omit<TextProps<string | null>, "label">): ReactNode => (
  <OptionalField label="Time zone" suggestions={Intl.supportedValuesOf("timeZone")} {...props} />
);

export type Option<T extends string = string> = readonly [value: T, label: string];

interface SelectProps<T extends string> {
  label: string;
  value: T | null | undefined;
  onChange: (value: T) => void;
  options: readonly Option<NoInfer<T>>[];
  disabled?: boolean;
  name?: string;
  required?: boolean;
  /** Names a first option that clears the value. */
  none?: string;
}

/** A value that is not among the options is still shown, so that saving never changes it unseen. */
export function Select<T extends string>({
  label,
  value,
  onChange,
  options,
  none,
  ...rest
}: SelectProps<T>): ReactNode {
  const all = value && !options.some(([known]) => known === value) ? [...options, [value, value] as const] : options;
  return (
    <select
      {...rest}
      aria-label={label}
      value={value ?? ""}
      onChange={(event) => onChange((event.currentTarget.value || (none ? null : "")) as T)}
    >
      {none && <option value="">{none}</option>}
      {all.map(([option, text]) => (
        <option key={option} value={option} dir="auto">
          {text}
        </option>
      ))}
    </select>
  );
}

export function SelectField<T extends string>({ hint, error, ...select }: SelectProps<T> & Labelled): ReactNode {
  return (
    <Field label={select.label} hint={hint} error={error}>
      {(tie) => <Select {...select} {...tie} />}
    </Field>
  );
}

export function Check(
  props: Labelled & { name?: string; value: boolean | undefined; onChange: (value: boolean) => void },
): ReactNode {
  return (
    <label className="check">
      <input
        type="checkbox"
        name={props.name}
        checked={props.value ?? false}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      <span>
        {props.label}
        {props.hint && <small>{props.hint}</small>}
      </span>
    </label>
  );
}

export function SearchBox(props: { label: string; value: string; onChange: (value: string) => void }): ReactNode {
  return (
    <span className="search">
      <Search />
      <input
        type="search"
        dir="auto"
        aria-label={props.label}
        placeholder={props.label}
        value={props.value}
        onChange={(event) => props.onChange(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      />
    </span>
  );
}

export const found = (search: string, ...texts: (string | null | undefined)[]): boolean =>
  texts.some((text) => text?.toLowerCase().includes(search.trim().toLowerCase()));
