import { Scale } from "lucide-react";
import type { ReactNode } from "react";
import type { Policy } from "../../../../policy/policy.ts";
import { usePaged } from "../../data/query.ts";
import { useNames } from "../../data/team.ts";
import { NewButton } from "../../ui/button.tsx";
import { whole } from "../../ui/format.ts";
import { List } from "../../ui/list.tsx";
import { Badge, Chips } from "../../ui/marks.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { LIMITS, PolicyEditor } from "./form.tsx";

const TABS = [
  { href: "#/policies", label: "Rules" },
  { href: "#/what-if", label: "What would happen if" },
  { href: "#/grants", label: "Grants" },
];

export const PoliciesPage = (props: { actions?: ReactNode; children: ReactNode }): ReactNode => (
  <Page
    title="Policies"
    lead="A policy can only restrict, so their order never matters and a denial always wins."
    tabs={TABS}
    {...props}
  />
);

export function Applies({ policy }: { policy: Policy }): ReactNode {
  if ("limits" in policy) {
    const lowered = LIMITS.flatMap(([name, label]) =>
      policy.limits[name] === undefined ? [] : `${label}: ${whole(policy.limits[name])}`,
    );
    return <>{lowered.join(" · ")}</>;
  }
  return (
    <>
      <Chips items={policy.tools} max={3} />
      {policy.when && <small className="mono">when {policy.when}</small>}
    </>
  );
}

export function Policies(): ReactNode {
  const nameOf = useNames();
  return (
    <PoliciesPage actions={<NewButton label="New policy" opens={<PolicyEditor />} />}>
      <List
        query={usePaged<Policy>("/policies", "policies")}
        empty={
          <Empty icon={Scale} title="No policies yet">
            Irreversible calls already wait for an owner. Add a policy to ask about more, to forbid something, or to
            lower a limit.
          </Empty>
        }
        columns={[
          {
            title: "Policy",
            cell: (policy) => (
              <RowTitle
                title={policy.id}
                note={"reason" in policy && policy.reason}
                opens={<PolicyEditor id={policy.id} />}
              />
            ),
          },
          { title: "Effect", cell: (policy) => <Badge word={"effect" in policy ? policy.effect : "limit"} /> },
          { title: "On", cell: (policy) => <Applies policy={policy} /> },
          {
            title: "Binds",
            cell: ({ scope }) => (scope === "company" ? "The whole company" : <bdi>{nameOf(scope)}</bdi>),
          },
        ]}
      />
    </PoliciesPage>
  );
}
