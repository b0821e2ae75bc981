import type { ReactNode } from "react";
import type { Work } from "../../../work.ts";
import { LIVE_MS, useGet } from "../../data/query.ts";
import { useIsOwner } from "../../data/team.ts";
import { Page } from "../../ui/page.tsx";

/** What has been decided changes less often than what is waiting. */
export const HISTORY_MS = 10_000;

export function ReviewPage({ children, actions }: { children: ReactNode; actions?: ReactNode }): ReactNode {
  const counts = useGet<Work>("/console/work", LIVE_MS).data?.toReview;
  const tabs = [
    { href: "#/approvals", label: "Approvals", count: counts?.approvals },
    { href: "#/proposals", label: "Proposals", count: counts?.proposals },
    { href: "#/notes", label: "Notes", count: counts?.notes },
    { href: "#/skills", label: "Skills", count: counts?.skills },
  ];
  const isOwner = useIsOwner();
  return (
    <Page
      title="Review"
      lead={
        isOwner
          ? "What is waiting for a decision. The first one counts, here or in chat."
          : "Calls that you asked for, or that are yours to decide."
      }
      tabs={isOwner ? tabs : undefined}
      actions={actions}
    >
      {children}
    </Page>
  );
}
