import type { ReactNode } from "react";
import { Page } from "../../ui/page.tsx";

const TABS = [
  { href: "#/people", label: "People" },
  { href: "#/departments", label: "Departments" },
  { href: "#/company", label: "Company" },
];

export const TeamPage = (props: { actions?: ReactNode; children: ReactNode }): ReactNode => (
  <Page title="Team" lead="Who may use Deputy, and what its agents know of the company." tabs={TABS} {...props} />
);
