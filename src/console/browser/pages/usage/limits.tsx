import type { ReactNode } from "react";
import type { BudgetUse } from "../../../../reports/limits.ts";
import { dollars } from "../../../../text/money.ts";
import { withQuery } from "../../data/api.ts";
import { useGet } from "../../data/query.ts";
import { useIsOwner } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { compact } from "../../ui/format.ts";
import { Name } from "../../ui/names.tsx";
import { Panel } from "../../ui/page.tsx";

const BUDGETS = {
  dailyTokens: ["Tokens today", compact],
  dailyUsd: ["Today", dollars],
  monthlyUsd: ["This month", dollars],
  companyMonthlyUsd: ["The company this month", dollars],
} as const;

export function Limits({ person }: { person: string }): ReactNode {
  const limits = useGet<{ limits: BudgetUse[] }>(withQuery("/usage/limits", { person })).data?.limits;
  const change = useIsOwner() && <Button href="#/settings">Change</Button>;
  if (!limits) return null;
  return (
    <Panel
      title="Limits"
      lead={
        <>
          For <Name of={person} />. Work stops at the first that is reached.
        </>
      }
      actions={change}
    >
      <div className="columns">
        {limits.map(({ name, limit, spent }) => {
          const [label, print] = BUDGETS[name];
          return (
            <div key={name} className="stack tight">
              <small>{label}</small>
              <span>
                <strong>{print(spent)}</strong> of {print(limit)}
              </span>
              <div className="meter" style={{ "--share": limit > 0 ? spent / limit : 1 }} />
            </div>
          );
        })}
      </div>
    </Panel>
  );
}
