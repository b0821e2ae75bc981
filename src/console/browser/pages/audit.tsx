import { Download, ScrollText } from "lucide-react";
import { type ReactNode, use } from "react";
import type { z } from "zod";
import type { EventRecord } from "../../../audit/read.ts";
import { isObject, printJson } from "../../../text/json.ts";
import { apiUrl, withQuery } from "../data/api.ts";
import { useAll, usePaged } from "../data/query.ts";
import { useParam } from "../data/route.ts";
import { Names, optionsOf, usePeople } from "../data/team.ts";
import { Button } from "../ui/button.tsx";
import { type Option, SearchBox, Select } from "../ui/fields.tsx";
import { exactTime } from "../ui/format.ts";
import { List } from "../ui/list.tsx";
import { Badge } from "../ui/marks.tsx";
import { Name } from "../ui/names.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { RowTitle } from "../ui/table.tsx";
import { describeRule } from "./runs/outcome.tsx";

type Event = z.output<typeof EventRecord>;

const OUTCOMES = ["verdict", "status", "outcome"];
/** What an id that Deputy made up looks like. It tells a reader nothing, and the export has it. */
const MADE_UP = /\b[\da-f]{20}\b/;
/** The kind of record whose id a field holds. */
const KIND_OF: Record<string, string> = {
  id: "person",
  approver: "person",
  proposer: "person",
  to: "person",
  user: "peer",
};

const inWords = (type: string): string => type.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

/** The start of a day where the browser is, or of the day after. */
function midnight(day: string, daysLater = 0): string | undefined {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return date.toJSON() ?? undefined;
}

function Day({ label, value, onChange }: { label: string } & ReturnType<typeof useParam>): ReactNode {
  return (
    <label>
      {label}
      <input type="date" value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)} />
    </label>
  );
}

/** Ids in it become names. */
function Value({ field, value, between = ", " }: { field: string; value: unknown; between?: string }): ReactNode {
  const names = use(Names);
  const kind = field.split(".").at(-1) ?? "";
  const words = (part: unknown): string => {
    if (Array.isArray(part)) return part.map(words).join(between) || "none";
    if (isObject(part))
      return Object.entries(part)
        .map((pair) => pair.map(words).join(" "))
        .join(", ");
    const text = typeof part === "string" ? part : printJson(part ?? null).replace(/^null$/, "none");
    if (kind === "rule") return describeRule({ rule: text });
    // Such as `team:ann` and `approved:ann`.
    const [, prefix, person] = /^(team|approved):(.+)/.exec(text) ?? [];
    const name = names[person ? `person:${person}` : text.includes(":") ? text : `${KIND_OF[kind] ?? kind}:${text}`];
    return name === undefined ? text : prefix === "approved" ? `approved by ${name}` : name;
  };
  return <bdi>{words(value)}</bdi>;
}

function Detail({ detail: { changes, by: _by, named: _named, ...detail }, subject }: Event): ReactNode {
  const facts = Object.entries(detail).filter(
    ([, value]) => value !== subject?.id && !["null", "[]"].includes(printJson(value)) && !MADE_UP.test(String(value)),
  );
  return (
    <span className="detail">
      {subject && <Subject {...subject} />}
      {facts.map(([field, value]) =>
        OUTCOMES.includes(field) ? (
          <Badge key={field} word={String(value)} />
        ) : (
          <span key={field}>
            <span className="muted">{field.replace(/[A-Z]/g, " $&").toLowerCase()}</span>{" "}
            <Value field={field} value={value} />
          </span>
        ),
      )}
      {changes?.map(({ field, before, after, hidden }) => (
        <span key={`changed ${field}`}>
          <span className="muted">
            <Value field="" value={field.split(".")} between=" › " />
          </span>{" "}
          {before !== undefined && (
            <>
              <Value field={field} value={before} /> →{" "}
            </>
          )}
          {hidden ? "changed" : <Value field={field} value={after} />}
        </span>
      ))}
    </span>
  );
}

function Subject({ kind, id }: NonNullable<Event["subject"]>): ReactNode {
  const name = use(Names)[`${kind}:${id}`];
  return (
    <a href={`#/audit?about=${encodeURIComponent(id)}`} dir="auto">
      {name ?? (MADE_UP.test(id) ? `A ${kind}` : id)}
    </a>
  );
}

export function Audit(): ReactNode {
  const [type, person, about] = [useParam("type"), useParam("person"), useParam("about")];
  const [run, from, to] = [useParam("run_id"), useParam("from"), useParam("to")];
  const filter = {
    type: type.value,
    person: person.value,
    about: about.value.trim(),
    run_id: run.value,
    since: midnight(from.value),
    until: midnight(to.value, 1),
  };
  const events = usePaged<Event>(withQuery("/audit", filter), "events");
  const types =
    useAll<string>("/console/audit-types", "types").data?.map((name): Option => [name, inWords(name)]) ?? [];
  const people = optionsOf(usePeople().data);
  return (
    <Page
      title="Audit"
      lead="Every verdict and change, with no message text, arguments or secrets."
      actions={
        <a className="button" href={apiUrl(withQuery("/audit/export", filter))} download="audit.jsonl">
          <Download />
          Export
        </a>
      }
    >
      <div className="row wrap filters">
        <Select label="Event" options={[["", "Any event"], ...types]} {...type} />
        <Select label="Person" options={[["", "Anyone"], ...people]} {...person} />
        <SearchBox label="A tool or an id" {...about} />
        <Day label="From" {...from} />
        <Day label="To" {...to} />
        {run.value && <Button onClick={() => run.onChange("")}>One run ✕</Button>}
      </div>
      <List
        query={events}
        empty={
          <Empty icon={ScrollText} title="No event matches">
            Widen the dates, or clear a filter.
          </Empty>
        }
        columns={[
          {
            title: "Event",
            look: "narrow",
            cell: (event) => <RowTitle title={inWords(event.type)} note={exactTime(event.createdAt)} />,
          },
          {
            title: "Who",
            cell: ({ by, person: whose }) => (
              <Name of={[...new Set([by ?? [], whose ?? []].flat())]} between=", for " />
            ),
          },
          { title: "What", cell: (event) => <Detail {...event} /> },
          { title: "", look: "end", cell: ({ run_id }) => run_id && <a href={`#/runs/${run_id}`}>Run</a> },
        ]}
      />
    </Page>
  );
}
