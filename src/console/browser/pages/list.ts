import {
  Bot,
  CalendarClock,
  ChartColumn,
  Inbox,
  type LucideIcon,
  MessageSquare,
  Plug,
  Scale,
  ScrollText,
  Settings,
  Users,
} from "lucide-react";
import type { ReactNode } from "react";
import { Agents } from "./agents/agents.tsx";
import { Audit } from "./audit.tsx";
import { Chat } from "./chat/chat.tsx";
import { Connections } from "./connections/connections.tsx";
import { Peers } from "./connections/peers.tsx";
import { Incidents } from "./jobs/incidents.tsx";
import { Jobs } from "./jobs/jobs.tsx";
import { MyArea } from "./me/me.tsx";
import { Grants } from "./policies/grants.tsx";
import { Policies } from "./policies/policies.tsx";
import { WhatIf } from "./policies/what-if.tsx";
import { Approvals } from "./review/approvals.tsx";
import { Proposals, Questions } from "./review/cards.tsx";
import { Notes } from "./review/notes.tsx";
import { Preapprovals } from "./review/preapprovals.tsx";
import { Skills } from "./review/skills.tsx";
import { Runs } from "./runs/runs.tsx";
import { SettingsPage } from "./settings.tsx";
import { CompanyPage } from "./team/company.tsx";
import { Departments } from "./team/departments.tsx";
import { People } from "./team/people.tsx";
import { Usage } from "./usage/usage.tsx";

interface Section {
  menu?: { label: string; icon: LucideIcon };
  /** By the first part of their address. The menu leads to the first. */
  pages: Record<string, (props: { id?: string }) => ReactNode>;
}

export const SECTIONS: Section[] = [
  { menu: { label: "Chat", icon: MessageSquare }, pages: { chat: Chat } },
  {
    menu: { label: "Review", icon: Inbox },
    pages: {
      approvals: Approvals,
      questions: Questions,
      proposals: Proposals,
      notes: Notes,
      skills: Skills,
      preapprovals: Preapprovals,
    },
  },
  { menu: { label: "Agents", icon: Bot }, pages: { agents: Agents } },
  { menu: { label: "Jobs", icon: CalendarClock }, pages: { jobs: Jobs, incidents: Incidents } },
  { menu: { label: "Team", icon: Users }, pages: { people: People, departments: Departments, company: CompanyPage } },
  {
    menu: { label: "Policies", icon: Scale },
    pages: { policies: Policies, "what-if": WhatIf, grants: Grants },
  },
  { menu: { label: "Connections", icon: Plug }, pages: { connections: Connections, peers: Peers } },
  { menu: { label: "Usage", icon: ChartColumn }, pages: { usage: Usage } },
  { menu: { label: "Audit", icon: ScrollText }, pages: { audit: Audit } },
  { menu: { label: "Settings", icon: Settings }, pages: { settings: SettingsPage } },
  { pages: { runs: Runs, me: MyArea } },
];

/** This only tidies the menu. It is the server that keeps a member to what is theirs. */
export const MEMBERS_PAGES = ["chat", "approvals", "questions", "preapprovals", "jobs", "usage", "runs", "me"];
