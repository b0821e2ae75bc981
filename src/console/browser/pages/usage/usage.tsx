import { ChartColumn } from "lucide-react";
import type { ReactNode } from "react";
import type { NamedSpend, Spend, UsageReport } from "../../../../reports/usage.ts";
import { describeCost } from "../../../../text/money.ts";
import { withQuery } from "../../data/api.ts";
import { useGet } from "../../data/query.ts";
import { useParams } from "../../data/route.ts";
import { useIsOwner, useMe, useOptions } from "../../data/team.ts";
import { Filter } from "../../ui/filters.tsx";
import { compact, whole } from "../../ui/format.ts";
import { List } from "../../ui/list.tsx";
import { Figures, Page, Panel } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { UsageChart } from "./chart.tsx";
import { Limits } from "./limits.tsx";

/** It adds up every paid call of the period. */
const REFRESH_MS = 60_000;

const PERIODS = [
  ["7", "Last 7 days"],
  ["", "Last 30 days"],
  ["90", "Last 90 days"],
] as const;

export function Usage(): ReactNode {
  const filter = useParams("days", "person");
  const query = useGet<UsageReport>(withQuery("/usage", filter), REFRESH_MS);
  const people = useOptions("person");
  const [me, isOwner] = [useMe(), useIsOwner()];
  return (
    <Page
      lead="Tokens as the provider counted them, at the prices of the time. Days are in UTC."
      actions={
        <>
          {isOwner && <Filter name="person" label="Person" none="Everyone" options={people} />}
          <Filter name="days" label="Period" options={PERIODS} />
        </>
      }
    >
      <Limits person={filter.person || me.id} />
      <Loaded query={query}>{(report) => <Report report={report} />}</Loaded>
    </Page>
  );
}

function Report({ report }: { report: UsageReport }): ReactNode {
  const { total, days, people, agents, models, jobs } = report;
  const [today = total] = days;
  if (people.length === 0) {
    return (
      <Empty icon={ChartColumn} title="No tokens used in this period">
        An idle Deputy calls no model.
      </Empty>
    );
  }
  return (
    <>
      <Figures
        items={[
          ["Cost", describeCost(total)],
          ["Today", describeCost(today)],
          ["Tokens", compact(total.tokens)],
          [
            "Input read from cache",
            `${Math.round((100 * total.cacheReadTokens) / (total.tokens - total.outputTokens || 1))}%`,
          ],
        ]}
      />
      {total.unpricedCalls > 0 && (
        <p className="muted">
          An unpriced model is bound by tokens alone. An owner can give it a price under Settings.
        </p>
      )}
      <Panel title="Tokens by day">
        <UsageChart report={report} />
      </Panel>
      <Shares title="Caller" groups={people} total={total} />
      <Shares title="Agent" groups={agents} total={total} />
      <Shares title="Model" groups={models} total={total} />
      <Shares title="Job" groups={jobs} total={total} />
    </>
  );
}

function Shares({ title, groups, total }: { title: string; groups: NamedSpend[]; total: Spend }): ReactNode {
  return (
    groups.length > 0 && (
      <div className="stack tight">
        <h2>By {title.toLowerCase()}</h2>
        <List
          query={{ data: groups.map((group, id) => ({ ...group, id })) }}
          columns={[
            { title, cell: ({ name }) => <RowTitle title={name} /> },
            {
              title: "Share of tokens",
              cell: ({ tokens }) => <div className="meter" style={{ "--share": tokens / (total.tokens || 1) }} />,
            },
            { title: "Model calls", look: "end", cell: ({ modelCalls }) => whole(modelCalls) },
            { title: "Tokens", look: "end", cell: ({ tokens }) => whole(tokens) },
            { title: "Cost", look: "end", cell: describeCost },
          ]}
        />
      </div>
    )
  );
}
