import type { ReactNode } from "react";
import type { Work } from "../../../work.ts";
import { LIVE_MS, useGet } from "../../data/query.ts";
import { useIsOwner } from "../../data/team.ts";
import { Page } from "../../ui/page.tsx";

export function ReviewPage(props: { children: ReactNode; actions?: ReactNode }): ReactNode {
  const counts = useGet<Work>("/console/work", LIVE_MS).data?.toReview;
  const forOwners = [
    { href: "#/proposals", label: "Proposals", count: counts?.proposals },
    { href: "#/notes", label: "Notes", count: counts?.notes },
    { href: "#/skills", label: "Skills", count: counts?.skills },
  ];
  const tabs = [
    { href: "#/approvals", label: "Approvals", count: counts?.approvals },
    { href: "#/questions", label: "Questions", count: counts?.questions },
    ...(useIsOwner() ? forOwners : []),
    { href: "#/preapprovals", label: "Pre-approvals" },
  ];
  return (
    <Page title="Review" lead="What waits for a decision. The first counts, here or in chat." tabs={tabs} {...props} />
  );
}
