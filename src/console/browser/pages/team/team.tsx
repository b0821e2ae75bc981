import type { ComponentChildren, VNode } from "preact";
import { Page } from "../../ui/page.tsx";

const TABS = [
  { href: "#/people", label: "People" },
  { href: "#/departments", label: "Departments" },
  { href: "#/company", label: "Company" },
];

export const TeamPage = (props: { actions?: VNode; children: ComponentChildren }): VNode => (
  <Page title="Team" lead="Who may use Deputy, and what its agents know of the company." tabs={TABS} {...props} />
);
