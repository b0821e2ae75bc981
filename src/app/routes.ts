import { agentRoutes } from "../api/agents.ts";
import { approvalRoutes } from "../api/approvals.ts";
import { auditRoutes } from "../api/audit.ts";
import { companyRoutes } from "../api/company.ts";
import { connectionRoutes } from "../api/connections.ts";
import { healthRoutes } from "../api/health.ts";
import { idRoute } from "../api/ids.ts";
import { invitationRoutes } from "../api/invitations.ts";
import { jobRoutes } from "../api/jobs.ts";
import { knowledgeRoutes } from "../api/knowledge.ts";
import { loginRoutes } from "../api/logins.ts";
import { meRoutes } from "../api/me.ts";
import { memoryRoutes } from "../api/memory.ts";
import { opsRoutes } from "../api/ops.ts";
import { peerRoutes } from "../api/peers.ts";
import { peopleRoutes } from "../api/people.ts";
import { policyRoutes } from "../api/policies.ts";
import { preapprovalRoutes } from "../api/preapprovals.ts";
import { proposalRoutes } from "../api/proposals.ts";
import { runRoutes } from "../api/runs.ts";
import { settingsRoutes } from "../api/settings.ts";
import { skillRoutes } from "../api/skills.ts";
import { toolRoutes } from "../api/tools.ts";
import { transferRoutes } from "../api/transfer.ts";
import { usageRoutes } from "../api/usage.ts";
import { webhookRoutes } from "../api/webhooks.ts";
import { chatRoutes } from "../channels/terminal/routes.ts";
import { byConsoleCookie } from "../console/cookie.ts";
import { consoleRoutes } from "../console/routes.ts";
import { type Authenticator, byApiToken } from "../http/access.ts";
import type { Route } from "../http/route.ts";

/** Tried in order, until one knows who is calling. */
export const AUTHENTICATORS: Authenticator[] = [byApiToken, byConsoleCookie];

/** A gateway's routes. Where two match a request, the earlier answers. */
export const ROUTES: Route[] = [
  ...healthRoutes,
  ...agentRoutes,
  idRoute,
  ...peopleRoutes,
  ...companyRoutes,
  ...policyRoutes,
  ...preapprovalRoutes,
  ...proposalRoutes,
  ...meRoutes,
  ...peerRoutes,
  ...connectionRoutes,
  ...loginRoutes,
  ...toolRoutes,
  ...jobRoutes,
  ...webhookRoutes,
  ...opsRoutes,
  ...settingsRoutes,
  ...approvalRoutes,
  ...auditRoutes,
  ...invitationRoutes,
  ...runRoutes,
  ...usageRoutes,
  ...chatRoutes,
  ...consoleRoutes,
  ...memoryRoutes,
  ...knowledgeRoutes,
  ...skillRoutes,
  ...transferRoutes,
];
