import { Download, ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import type { z } from "zod";
import type { EventRecord } from "../../../audit/read.ts";
import { apiUrl, withQuery } from "../data/api.ts";
import { useAll, usePaged } from "../data/query.ts";
import { useParam } from "../data/route.ts";
import { optionsOf, useNames, usePeople } from "../data/team.ts";
import { Button } from "../ui/button.tsx";
import { type Option, Select } from "../ui/fields.tsx";
import { exactTime } from "../ui/format.ts";
import { List } from "../ui/list.tsx";
import { Badge } from "../ui/marks.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { RowTitle } from "../ui/table.tsx";

const OUTCOMES = ["verdict", "status", "outcome"];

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

function Detail({ detail }: { detail: unknown }): ReactNode {
  const facts = Object.entries(detail ?? {}).filter(
    ([name, value]) => name !== "call" && value !== null && JSON.stringify(value) !== "[]",
  );
  return (
    <span className="detail">
      {facts.map(([name, value]) => {
        const text =
          typeof value === "string" ? value : JSON.stringify(value).replaceAll('"', "").replaceAll(",", ", ");
        if (OUTCOMES.includes(name)) return <Badge key={name} word={text} />;
        return (
          <span key={name}>
            <span className="muted">{name}</span> <bdi>{text}</bdi>
          </span>
        );
      })}
    </span>
  );
}

export function Audit(): ReactNode {
  const [type, person, run, from, to] = [
    useParam("type"),
    useParam("person"),
    useParam("run_id"),
    useParam("from"),
    useParam("to"),
  ];
  const filter = {
    type: type.value,
    person: person.value,
    run_id: run.value,
    since: midnight(from.value),
    until: midnight(to.value, 1),
  };
  const events = usePaged<z.output<typeof EventRecord>>(withQuery("/audit", filter), "events");
  const types =
    useAll<string>("/console/audit-types", "types").data?.map((name): Option => [name, inWords(name)]) ?? [];
  const people = optionsOf(usePeople().data);
  const nameOf = useNames();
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
          { title: "Person", look: "narrow", cell: (event) => event.person && <bdi>{nameOf(event.person)}</bdi> },
          { title: "Detail", cell: Detail },
          { title: "", look: "end", cell: ({ run_id }) => run_id && <a href={`#/runs/${run_id}`}>Run</a> },
        ]}
      />
    </Page>
  );
}
