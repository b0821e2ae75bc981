import { Scale } from "lucide-react";
import { type ReactNode, use } from "react";
import type { Policy } from "../../../../policy/policy.ts";
import { usePaged } from "../../data/query.ts";
import { Names } from "../../data/team.ts";
import { NewButton } from "../../ui/button.tsx";
import { whole } from "../../ui/format.ts";
import { List } from "../../ui/list.tsx";
import { Badge, Chips } from "../../ui/marks.tsx";
import { Name } from "../../ui/names.tsx";
import { nameOfPolicy } from "../../ui/naming.ts";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { LIMITS, PolicyEditor } from "./form.tsx";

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

function Title({ policy }: { policy: Policy }): ReactNode {
  const title = nameOfPolicy(use(Names), policy.id) ?? policy.id;
  const editor = <PolicyEditor id={policy.id} title={title} />;
  return <RowTitle title={title} note={"reason" in policy && policy.reason} opens={editor} />;
}

export function Policies(): ReactNode {
  return (
    <Page actions={<NewButton label="New policy" opens={<PolicyEditor />} />}>
      <List
        query={usePaged<Policy>("/policies", "policies")}
        empty={
          <Empty icon={Scale} title="No policies yet">
            Irreversible calls already wait for an owner. Add a policy to ask about more, to forbid something, or to
            lower a limit.
          </Empty>
        }
        columns={[
          { title: "Policy", cell: (policy) => <Title policy={policy} /> },
          { title: "Effect", cell: (policy) => <Badge word={"effect" in policy ? policy.effect : "limit"} /> },
          { title: "On", cell: (policy) => <Applies policy={policy} /> },
          { title: "Binds", cell: ({ scope }) => (scope === "company" ? "The whole company" : <Name of={scope} />) },
        ]}
      />
    </Page>
  );
}
