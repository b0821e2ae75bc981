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
import { AgentPage } from "./agents/agent.tsx";
import { Agents } from "./agents/agents.tsx";
import { Audit } from "./audit.tsx";
import { Chat } from "./chat/chat.tsx";
import { ConnectionPage } from "./connections/connection.tsx";
import { Connections } from "./connections/connections.tsx";
import { Peers } from "./connections/peers.tsx";
import { IncidentPage, Incidents } from "./jobs/incidents.tsx";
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
import { RunPage } from "./runs/run.tsx";
import { Runs } from "./runs/runs.tsx";
import { SettingsPage } from "./settings.tsx";
import { CompanyPage } from "./team/company.tsx";
import { Departments } from "./team/departments.tsx";
import { People } from "./team/people.tsx";
import { Usage } from "./usage/usage.tsx";

interface Entry {
  View: () => ReactNode;
  /** The page of one record, such as `#/agents/griffin`. */
  One?: (props: { id: string }) => ReactNode;
  tab?: string;
  /** This only tidies the menu. It is the server that keeps a member to what is theirs. */
  forMembers?: true;
}

interface Section {
  title: string;
  /** Without one, it is not in the menu. */
  icon?: LucideIcon;
  /** For pages that share one. */
  lead?: string;
  /** By the first part of their address. The menu leads to the first. */
  pages: Record<string, Entry>;
}

export const SECTIONS: Section[] = [
  { title: "Chat", icon: MessageSquare, pages: { chat: { View: Chat, forMembers: true } } },
  {
    title: "Review",
    icon: Inbox,
    lead: "What waits for a decision. The first counts, here or in chat.",
    pages: {
      approvals: { tab: "Approvals", View: Approvals, forMembers: true },
      questions: { tab: "Questions", View: Questions, forMembers: true },
      proposals: { tab: "Proposals", View: Proposals },
      notes: { tab: "Notes", View: Notes },
      skills: { tab: "Skills", View: Skills },
      preapprovals: { tab: "Pre-approvals", View: Preapprovals, forMembers: true },
    },
  },
  { title: "Agents", icon: Bot, pages: { agents: { View: Agents, One: AgentPage } } },
  {
    title: "Jobs",
    icon: CalendarClock,
    lead: "Work that runs unattended. A call that needs an approval is refused, unless it is pre-approved.",
    pages: {
      jobs: { tab: "Schedules and webhooks", View: Jobs, forMembers: true },
      incidents: { tab: "Incidents", View: Incidents, One: IncidentPage },
    },
  },
  {
    title: "Team",
    icon: Users,
    lead: "Who may use Deputy, and what its agents know of the company.",
    pages: {
      people: { tab: "People", View: People },
      departments: { tab: "Departments", View: Departments },
      company: { tab: "Company", View: CompanyPage },
    },
  },
  {
    title: "Policies",
    icon: Scale,
    lead: "A policy can only restrict, so their order never matters and a denial always wins.",
    pages: {
      policies: { tab: "Rules", View: Policies },
      "what-if": { tab: "What would happen if", View: WhatIf },
      grants: { tab: "Grants", View: Grants },
    },
  },
  {
    title: "Connections",
    icon: Plug,
    lead: "The systems that agents can reach, and the agents elsewhere that can reach them.",
    pages: {
      connections: { tab: "Tools", View: Connections, One: ConnectionPage },
      peers: { tab: "Peers", View: Peers },
    },
  },
  { title: "Usage", icon: ChartColumn, pages: { usage: { View: Usage, forMembers: true } } },
  { title: "Audit", icon: ScrollText, pages: { audit: { View: Audit } } },
  { title: "Settings", icon: Settings, pages: { settings: { View: SettingsPage } } },
  { title: "Runs", pages: { runs: { View: Runs, One: RunPage, forMembers: true } } },
  { title: "My area", pages: { me: { View: MyArea, forMembers: true } } },
];
