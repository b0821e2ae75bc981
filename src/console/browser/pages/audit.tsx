import { Download, ScrollText } from "lucide-react";
import { type ReactNode, use } from "react";
import type { z } from "zod";
import type { EventRecord } from "../../../audit/read.ts";
import { printJson } from "../../../text/json.ts";
import { apiUrl, withQuery } from "../data/api.ts";
import { useAll, usePaged } from "../data/query.ts";
import { useParams } from "../data/route.ts";
import { Names, useOptions } from "../data/team.ts";
import { Button } from "../ui/button.tsx";
import type { Option } from "../ui/fields.tsx";
import { ClearFilter, Filter, TypedFilter } from "../ui/filters.tsx";
import { capitalised, exactTime } from "../ui/format.ts";
import { List } from "../ui/list.tsx";
import { Badge } from "../ui/marks.tsx";
import { Name } from "../ui/names.tsx";
import { isolated, nameOfPolicy, withNames } from "../ui/naming.ts";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { RowTitle } from "../ui/table.tsx";
import { describeRule } from "./runs/outcome.tsx";

type Event = z.output<typeof EventRecord>;
type Change = { field: string; before?: unknown; after?: unknown; hidden?: true };

const OUTCOMES = ["verdict", "status", "outcome"];
/** What an id that Deputy made up looks like. It tells a reader nothing, and the export has it. */
const MADE_UP = /\b[\da-f]{20}\b/;
const BETWEEN_FIELDS = /\.(?!\d)/;
/** The fields that hold a person's id. Others are called after their kind, as `agent` is. */
const PEOPLE = ["id", "approver", "proposer", "to", "giver", "issuer", "createdBy"];
/** The events of a whole record. They show its values, and not each as a change. */
const WHOLE = /_(created|added|written|issued|deleted|removed|ended|revoked|expired|used)$/;

const inWords = (type: string): string => capitalised(type.replaceAll("_", " "));

/** The start of a day where the browser is, or of the day after. */
function midnight(day: string, daysLater = 0): string | undefined {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return date.toJSON() ?? undefined;
}

/** A field's value in words, with names in the place of ids. */
function describe(names: Record<string, string>, path: string, value: unknown): string {
  const field = path.split(".").at(-1) ?? "";
  if (value instanceof Object) {
    const parts = Array.isArray(value)
      ? value
      : Object.entries(value).map((pair) => `${pair[0]} ${describe(names, ...pair)}`);
    return parts.map((part) => isolated(describe(names, field, part))).join(", ") || "none";
  }
  const text = typeof value === "string" ? value : value === undefined || value === null ? "not set" : printJson(value);
  if (/^\d{4}-\d\d-\d\dT.*Z$/.test(text) && Date.parse(text)) return exactTime(text);
  if (field === "rule") return describeRule({ rule: text });
  const link = text.includes(":") ? text : `${PEOPLE.includes(field) ? "person" : field.replace(/s$/, "")}:${text}`;
  // A caller's row is named as in `team:ann`, and the rule of an approved call as in `approved:ann`.
  const name = names[link.replace(/^(team|approved):/, "person:")];
  return name && text.startsWith("approved:") ? `approved by ${name}` : (name ?? withNames(names, text));
}

function Detail({ type, detail: { changes: given, skill, ...detail }, subject }: Event): ReactNode {
  const names = use(Names);
  const words = (field: string, value: unknown): string => isolated(describe(names, field, value));
  const { kind, id = "" } = subject ?? {};
  const said = ["by", "named", ...(given ? ["fields", "names", ...given.map(({ field }) => field)] : [])];
  const facts = Object.entries(detail)
    .filter(([field, value]) => !said.includes(field) && value !== id && !MADE_UP.test(printJson(value)))
    .filter(([, value]) => !["null", "[]"].includes(printJson(value)))
    .map(([field, after]): Change => ({ field, after }));
  const changes = (given ?? []).flatMap(({ field, before, after, hidden }): Change[] =>
    !WHOLE.test(type) ? [{ field, before, after, hidden }] : hidden ? [] : [{ field, after: after ?? before }],
  );
  const lines = [...facts.filter(({ field }) => !OUTCOMES.includes(field)), ...changes];
  const labelOf = (part: string, depth: number): string =>
    depth ? words("", part) : part.replace(/[A-Z]/g, " $&").toLowerCase();
  const name = typeof skill === "string" ? skill : (names[`${kind}:${id}`] ?? nameOfPolicy(names, id));
  return (
    <span className="detail">
      {facts.map(({ field, after }) => OUTCOMES.includes(field) && <Badge key={field} word={String(after)} />)}
      {id && (
        <a href={`#/audit?about=${encodeURIComponent(id)}`} dir="auto">
          {name ?? (MADE_UP.test(id) ? `A ${kind}` : id)}
        </a>
      )}
      {lines.map(({ field, before, after, hidden }, index) => (
        <span key={index}>
          <span className="muted">{field.split(BETWEEN_FIELDS).map(labelOf).join(" › ")}</span>{" "}
          {hidden ? "changed" : `${before === undefined ? "" : `${words(field, before)} → `}${words(field, after)}`}
        </span>
      ))}
    </span>
  );
}

export function Audit(): ReactNode {
  const { from, to, ...others } = useParams("type", "person", "about", "run_id", "from", "to");
  const filter = { ...others, since: midnight(from), until: midnight(to, 1) };
  const events = usePaged<Event>(withQuery("/audit", filter), "events");
  const types =
    useAll<string>("/console/audit-types", "types").data?.map((name): Option => [name, inWords(name)]) ?? [];
  return (
    <Page
      lead="Every verdict and change, with no message text, arguments or secrets."
      actions={
        <Button icon={Download} href={apiUrl(withQuery("/audit/export", filter))}>
          Export
        </Button>
      }
    >
      <div className="row wrap filters">
        <Filter name="type" label="Event" none="Any event" options={types} />
        <Filter name="person" label="Person" none="Anyone" options={useOptions("person")} />
        <TypedFilter name="about" label="Tool or id" type="search" />
        <TypedFilter name="from" label="From" type="date" />
        <TypedFilter name="to" label="To" type="date" />
        <ClearFilter name="run_id" label="One run" />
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
