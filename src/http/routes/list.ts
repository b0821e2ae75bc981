import { chatRoutes } from "../../channels/terminal/routes.ts";
import { byConsoleCookie } from "../../console/cookie.ts";
import { consoleRoutes } from "../../console/routes.ts";
import { type Authenticator, byApiToken } from "../access.ts";
import type { Route } from "../route.ts";
import { agentRoutes } from "./agents.ts";
import { approvalRoutes } from "./approvals.ts";
import { areaRoutes } from "./area.ts";
import { auditRoutes } from "./audit.ts";
import { companyRoutes } from "./company.ts";
import { connectionRoutes } from "./connections.ts";
import { healthRoutes } from "./health.ts";
import { invitationRoutes } from "./invitations.ts";
import { jobRoutes } from "./jobs.ts";
import { knowledgeRoutes } from "./knowledge.ts";
import { memoryRoutes } from "./memory.ts";
import { opsRoutes } from "./ops.ts";
import { peerRoutes } from "./peers.ts";
import { peopleRoutes } from "./people.ts";
import { policyRoutes } from "./policies.ts";
import { proposalRoutes } from "./proposals.ts";
import { runRoutes } from "./runs.ts";
import { settingsRoutes } from "./settings.ts";
import { toolRoutes } from "./tools.ts";
import { usageRoutes } from "./usage.ts";

/** Tried in order, until one knows who is calling. */
export const AUTHENTICATORS: Authenticator[] = [byApiToken, byConsoleCookie];

/** A gateway's routes. Where two match a request, the earlier answers. */
export const ROUTES: Route[] = [
  ...healthRoutes,
  ...agentRoutes,
  ...peopleRoutes,
  ...companyRoutes,
  ...policyRoutes,
  ...proposalRoutes,
  ...areaRoutes,
  ...peerRoutes,
  ...connectionRoutes,
  ...toolRoutes,
  ...jobRoutes,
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
];
