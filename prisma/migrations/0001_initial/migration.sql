CREATE TYPE "Role" AS ENUM ('owner', 'member');
CREATE TYPE "ProposalStatus" AS ENUM ('pending', 'accepted', 'declined', 'noted', 'stale', 'expired', 'cancelled');
CREATE TYPE "OutboundStatus" AS ENUM ('pending', 'sent', 'failed');
CREATE TYPE "RunKind" AS ENUM ('chat', 'child', 'job', 'ops', 'peer');
CREATE TYPE "RunStatus" AS ENUM ('queued', 'running', 'waiting', 'done', 'failed', 'cancelled');
CREATE TYPE "CallStatus" AS ENUM ('waiting', 'asking', 'started', 'done', 'failed', 'refused', 'unknown');
CREATE TYPE "ApprovalStatus" AS ENUM ('pending', 'approved', 'denied', 'expired', 'refused', 'cancelled');
CREATE TYPE "NoteStatus" AS ENUM ('pending', 'approved', 'denied');

CREATE TABLE "people" (
  "id" TEXT NOT NULL,
  "name" TEXT NOT NULL,
  "role" "Role" NOT NULL,
  "departmentId" TEXT,
  "jobDescription" TEXT,
  "timezone" TEXT,
  "lastChannel" TEXT,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "people_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "people_role_createdAt_idx" ON "people" ("role", "createdAt");
CREATE INDEX "people_createdAt_id_idx" ON "people" ("createdAt", "id");

CREATE TABLE "identities" (
  "channel" TEXT NOT NULL,
  "userId" TEXT NOT NULL,
  "personId" TEXT NOT NULL,
  "blocked" BOOLEAN NOT NULL DEFAULT false,
  "watchedUntil" TIMESTAMPTZ(3),
  CONSTRAINT "identities_pkey" PRIMARY KEY ("channel", "userId")
);
CREATE UNIQUE INDEX "identities_personId_channel_key" ON "identities" ("personId", "channel");

CREATE TABLE "invitations" (
  "id" TEXT NOT NULL,
  "kind" TEXT NOT NULL,
  "issuerId" TEXT,
  "expiresAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "invitations_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "sign_ins" (
  "id" TEXT NOT NULL,
  "kind" TEXT NOT NULL,
  "personId" TEXT NOT NULL,
  "expiresAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "sign_ins_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "sign_ins_personId_idx" ON "sign_ins" ("personId");

CREATE TABLE "agents" (
  "id" TEXT NOT NULL,
  "label" TEXT NOT NULL,
  "domain" TEXT NOT NULL,
  "instructions" TEXT NOT NULL,
  "provider" TEXT,
  "model" TEXT,
  "tools" TEXT[],
  "allTools" BOOLEAN NOT NULL DEFAULT false,
  "callers" JSONB NOT NULL,
  "personId" TEXT,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "agents_pkey" PRIMARY KEY ("id")
);
CREATE UNIQUE INDEX "agents_personId_key" ON "agents" ("personId");
CREATE INDEX "agents_shared" ON "agents" ("id") WHERE "personId" IS NULL;
CREATE INDEX "agents_createdAt_id_idx" ON "agents" ("createdAt", "id");

CREATE TABLE "departments" (
  "id" TEXT NOT NULL,
  "name" TEXT NOT NULL,
  "goals" TEXT[],
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "departments_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "settings" (
  "key" TEXT NOT NULL,
  "value" JSONB NOT NULL,
  CONSTRAINT "settings_pkey" PRIMARY KEY ("key")
);

CREATE TABLE "policies" (
  "id" TEXT NOT NULL,
  "scope" TEXT NOT NULL,
  "rule" JSONB NOT NULL,
  "addedBy" TEXT,
  "revision" TEXT NOT NULL,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "policies_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "policies_scope_idx" ON "policies" ("scope");

CREATE TABLE "grants" (
  "id" TEXT NOT NULL,
  "personId" TEXT NOT NULL,
  "agentId" TEXT,
  "tool" TEXT,
  "beyondAgent" BOOLEAN NOT NULL DEFAULT false,
  "via" TEXT[] DEFAULT ARRAY[]::TEXT[],
  "rows" TEXT[] DEFAULT ARRAY[]::TEXT[],
  "policyId" TEXT,
  "expiresAt" TIMESTAMPTZ(3),
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "grants_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "grants_personId_idx" ON "grants" ("personId");

CREATE TABLE "proposals" (
  "id" TEXT NOT NULL,
  "personId" TEXT NOT NULL,
  "agentId" TEXT NOT NULL,
  "chain" TEXT[],
  "tool" TEXT,
  "rule" JSONB NOT NULL,
  "change" JSONB NOT NULL,
  "basis" TEXT NOT NULL,
  "reason" TEXT NOT NULL,
  "card" JSONB NOT NULL,
  "status" "ProposalStatus" NOT NULL DEFAULT 'pending',
  "deciderId" TEXT,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  "expiresAt" TIMESTAMPTZ(3) NOT NULL,
  "decidedAt" TIMESTAMPTZ(3),
  CONSTRAINT "proposals_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "proposals_personId_idx" ON "proposals" ("personId");
CREATE INDEX "proposals_status_expiresAt_idx" ON "proposals" ("status", "expiresAt");

CREATE TABLE "peers" (
  "id" TEXT NOT NULL,
  "tokenHash" TEXT NOT NULL,
  "minute" TIMESTAMPTZ(3),
  "requests" INTEGER NOT NULL DEFAULT 0,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "peers_pkey" PRIMARY KEY ("id")
);
CREATE UNIQUE INDEX "peers_tokenHash_key" ON "peers" ("tokenHash");

CREATE TABLE "tasks" (
  "id" TEXT NOT NULL,
  "peerId" TEXT NOT NULL,
  "runId" TEXT NOT NULL,
  "toldOf" TEXT,
  "createdAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "tasks_pkey" PRIMARY KEY ("id")
);
CREATE UNIQUE INDEX "tasks_runId_key" ON "tasks" ("runId");
CREATE INDEX "tasks_peerId_createdAt_idx" ON "tasks" ("peerId", "createdAt");

CREATE TABLE "bindings" (
  "channel" TEXT NOT NULL,
  "chat" TEXT NOT NULL,
  "agentId" TEXT NOT NULL,
  CONSTRAINT "bindings_pkey" PRIMARY KEY ("channel", "chat")
);

CREATE TABLE "strangers" (
  "id" TEXT NOT NULL,
  "channel" TEXT NOT NULL,
  "userId" TEXT NOT NULL,
  "name" TEXT NOT NULL,
  "firstChat" TEXT NOT NULL,
  "firstThread" TEXT NOT NULL,
  "askedAt" TIMESTAMPTZ(3),
  "open" BOOLEAN NOT NULL DEFAULT false,
  "createdAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "strangers_pkey" PRIMARY KEY ("id")
);
CREATE UNIQUE INDEX "strangers_channel_userId_key" ON "strangers" ("channel", "userId");
CREATE INDEX "strangers_askedAt_idx" ON "strangers" ("askedAt");
CREATE INDEX "strangers_createdAt_idx" ON "strangers" ("createdAt");

CREATE TABLE "remarks" (
  "channel" TEXT NOT NULL,
  "chat" TEXT NOT NULL,
  "thread" TEXT NOT NULL,
  "messageId" TEXT NOT NULL,
  "personId" TEXT NOT NULL,
  "text" TEXT NOT NULL,
  "album" TEXT,
  "files" JSONB,
  "createdAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "remarks_pkey" PRIMARY KEY ("channel", "chat", "thread", "messageId")
);

CREATE TABLE "dialogues" (
  "channel" TEXT NOT NULL,
  "chat" TEXT NOT NULL,
  "thread" TEXT NOT NULL,
  "userId" TEXT NOT NULL,
  "createdAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "dialogues_pkey" PRIMARY KEY ("channel", "chat", "thread")
);

CREATE TABLE "receipts" (
  "key" TEXT NOT NULL,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "receipts_pkey" PRIMARY KEY ("key")
);
CREATE INDEX "receipts_createdAt_idx" ON "receipts" ("createdAt");

CREATE TABLE "awaited_replies" (
  "personId" TEXT NOT NULL,
  "channel" TEXT NOT NULL,
  "chat" TEXT NOT NULL,
  "thread" TEXT NOT NULL,
  "action" TEXT NOT NULL,
  "expiresAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "awaited_replies_pkey" PRIMARY KEY ("personId", "channel", "chat", "thread")
);
CREATE INDEX "awaited_replies_action_idx" ON "awaited_replies" ("action");

CREATE TABLE "outbox" (
  "id" BIGSERIAL NOT NULL,
  "channel" TEXT NOT NULL,
  "chat" TEXT NOT NULL,
  "thread" TEXT NOT NULL DEFAULT '',
  "message" JSONB NOT NULL,
  "data" BYTEA,
  "runId" TEXT,
  "cardKey" TEXT,
  "fallback" JSONB,
  "editOf" BIGINT,
  "status" "OutboundStatus" NOT NULL DEFAULT 'pending',
  "messageIds" TEXT[] DEFAULT ARRAY[]::TEXT[],
  "resume" TEXT,
  "failures" INTEGER NOT NULL DEFAULT 0,
  "position" BIGINT,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "outbox_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "outbox_pending" ON "outbox" ("channel", "chat", "id") WHERE status = 'pending';
CREATE INDEX "outbox_channel_chat_id_idx" ON "outbox" ("channel", "chat", "id");
CREATE INDEX "outbox_channel_chat_position_idx" ON "outbox" ("channel", "chat", "position") WHERE channel = ANY (ARRAY['terminal'::text, 'console'::text]);
CREATE INDEX "outbox_cardKey_idx" ON "outbox" ("cardKey") WHERE "cardKey" IS NOT NULL;

CREATE TABLE "sessions" (
  "id" TEXT NOT NULL,
  "root" TEXT NOT NULL,
  "agentId" TEXT NOT NULL,
  "originId" TEXT,
  "channel" TEXT NOT NULL DEFAULT '',
  "chat" TEXT NOT NULL DEFAULT '',
  "thread" TEXT NOT NULL DEFAULT '',
  "userId" TEXT NOT NULL DEFAULT '',
  "current" BOOLEAN NOT NULL DEFAULT false,
  "summary" TEXT,
  "historyFrom" INTEGER NOT NULL DEFAULT 0,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "sessions_pkey" PRIMARY KEY ("id")
);
CREATE UNIQUE INDEX "sessions_current" ON "sessions" ("root", "channel", "chat", "thread", "agentId") WHERE current;
CREATE INDEX "sessions_root_createdAt_idx" ON "sessions" ("root", "createdAt");
CREATE INDEX "sessions_originId_idx" ON "sessions" ("originId") WHERE "originId" IS NOT NULL;

CREATE TABLE "entries" (
  "sessionId" TEXT NOT NULL,
  "seq" INTEGER NOT NULL,
  "runId" TEXT NOT NULL,
  "body" JSON NOT NULL,
  "ownWords" TEXT,
  "messageId" TEXT,
  CONSTRAINT "entries_pkey" PRIMARY KEY ("sessionId", "seq")
);

CREATE TABLE "runs" (
  "id" TEXT NOT NULL,
  "sessionId" TEXT NOT NULL,
  "agentId" TEXT NOT NULL,
  "kind" "RunKind" NOT NULL,
  "chain" TEXT[],
  "root" TEXT NOT NULL,
  "parentId" TEXT,
  "callId" TEXT,
  "detachAt" TIMESTAMPTZ(3),
  "deadline" TIMESTAMPTZ(3),
  "treeId" TEXT NOT NULL,
  "role" TEXT,
  "sourceId" TEXT,
  "token" TEXT NOT NULL,
  "status" "RunStatus" NOT NULL DEFAULT 'queued',
  "attempt" INTEGER NOT NULL DEFAULT 0,
  "inbox" JSONB NOT NULL DEFAULT '[]',
  "waits" INTEGER NOT NULL DEFAULT 0,
  "steps" INTEGER NOT NULL DEFAULT 0,
  "crashes" INTEGER NOT NULL DEFAULT 0,
  "dueAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  "queuedAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  "result" TEXT,
  "tags" TEXT[] DEFAULT ARRAY[]::TEXT[],
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  "endedAt" TIMESTAMPTZ(3),
  CONSTRAINT "runs_pkey" PRIMARY KEY ("id")
);
CREATE UNIQUE INDEX "runs_one_turn_at_a_time" ON "runs" ("sessionId") WHERE status = 'running';
CREATE UNIQUE INDEX "runs_next_turn" ON "runs" ("sessionId", "kind") WHERE status = 'queued' AND attempt = 0;
CREATE INDEX "runs_sessionId_status_idx" ON "runs" ("sessionId", "status");
CREATE INDEX "runs_dueAt_idx" ON "runs" ("dueAt") WHERE status IN ('queued', 'running');
CREATE INDEX "runs_parentId_idx" ON "runs" ("parentId") WHERE "parentId" IS NOT NULL;
CREATE INDEX "runs_treeId_idx" ON "runs" ("treeId");
CREATE INDEX "runs_detachAt_idx" ON "runs" ("detachAt") WHERE "detachAt" IS NOT NULL;
CREATE INDEX "runs_deadline_idx" ON "runs" ("deadline") WHERE deadline IS NOT NULL;
CREATE INDEX "runs_sourceId_idx" ON "runs" ("sourceId") WHERE "sourceId" IS NOT NULL;
CREATE INDEX "runs_root_createdAt_idx" ON "runs" ("root", "createdAt");
CREATE INDEX "runs_status_createdAt_idx" ON "runs" ("status", "createdAt");
CREATE INDEX "runs_createdAt_id_idx" ON "runs" ("createdAt", "id");

CREATE TABLE "calls" (
  "id" TEXT NOT NULL,
  "runId" TEXT NOT NULL,
  "tool" TEXT NOT NULL,
  "fingerprint" TEXT NOT NULL,
  "status" "CallStatus" NOT NULL,
  "rule" JSONB,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "calls_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "calls_runId_fingerprint_idx" ON "calls" ("runId", "fingerprint");
CREATE INDEX "calls_status_fingerprint_idx" ON "calls" ("status", "fingerprint");

CREATE TABLE "approvals" (
  "id" TEXT NOT NULL,
  "runId" TEXT NOT NULL,
  "sessionId" TEXT NOT NULL,
  "agentId" TEXT NOT NULL,
  "chain" TEXT[],
  "tool" TEXT NOT NULL,
  "args" JSON NOT NULL,
  "fingerprint" TEXT NOT NULL,
  "rule" JSONB NOT NULL,
  "approverId" TEXT,
  "status" "ApprovalStatus" NOT NULL DEFAULT 'pending',
  "deciderId" TEXT,
  "reason" TEXT,
  "card" JSONB,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  "expiresAt" TIMESTAMPTZ(3) NOT NULL,
  "decidedAt" TIMESTAMPTZ(3),
  CONSTRAINT "approvals_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "approvals_runId_idx" ON "approvals" ("runId");
CREATE INDEX "approvals_sessionId_fingerprint_idx" ON "approvals" ("sessionId", "fingerprint");
CREATE INDEX "approvals_status_expiresAt_idx" ON "approvals" ("status", "expiresAt");
CREATE INDEX "approvals_createdAt_id_idx" ON "approvals" ("createdAt", "id");

CREATE TABLE "questions" (
  "id" TEXT NOT NULL,
  "runId" TEXT NOT NULL,
  "askedOf" TEXT,
  "text" TEXT NOT NULL,
  "options" TEXT[],
  "card" JSONB NOT NULL,
  "open" BOOLEAN NOT NULL DEFAULT true,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  "expiresAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "questions_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "questions_runId_idx" ON "questions" ("runId");
CREATE INDEX "questions_expiresAt_idx" ON "questions" ("expiresAt") WHERE open;

CREATE TABLE "usage" (
  "id" BIGSERIAL NOT NULL,
  "runId" TEXT NOT NULL,
  "root" TEXT NOT NULL,
  "agentId" TEXT NOT NULL,
  "model" TEXT NOT NULL,
  "inputTokens" INTEGER NOT NULL,
  "cacheReadTokens" INTEGER NOT NULL,
  "cacheWriteTokens" INTEGER NOT NULL,
  "outputTokens" INTEGER NOT NULL,
  "createdAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "usage_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "usage_runId_idx" ON "usage" ("runId");
CREATE INDEX "usage_root_createdAt_idx" ON "usage" ("root", "createdAt");
CREATE INDEX "usage_createdAt_idx" ON "usage" ("createdAt");

CREATE TABLE "tallies" (
  "key" TEXT NOT NULL,
  "tokens" INTEGER NOT NULL,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "tallies_pkey" PRIMARY KEY ("key")
);

CREATE TABLE "audit" (
  "id" BIGSERIAL NOT NULL,
  "type" TEXT NOT NULL,
  "person" TEXT,
  "session" TEXT,
  "runId" TEXT,
  "parentRunId" TEXT,
  "role" TEXT,
  "detail" JSONB NOT NULL,
  "createdAt" TIMESTAMPTZ(3) NOT NULL,
  "position" BIGINT,
  "seal" TEXT,
  CONSTRAINT "audit_pkey" PRIMARY KEY ("id")
);
CREATE UNIQUE INDEX "audit_position_key" ON "audit" ("position") WHERE position IS NOT NULL;
CREATE INDEX "audit_runId_idx" ON "audit" ("runId") WHERE "runId" IS NOT NULL;
CREATE INDEX "audit_person_createdAt_id_idx" ON "audit" ("person", "createdAt", "id");
CREATE INDEX "audit_type_createdAt_id_idx" ON "audit" ("type", "createdAt", "id");
CREATE INDEX "audit_session_idx" ON "audit" ("session") WHERE session IS NOT NULL;
CREATE INDEX "audit_createdAt_id_idx" ON "audit" ("createdAt", "id");
CREATE INDEX "audit_unsealed" ON "audit" ("id") WHERE position IS NULL;

CREATE TABLE "connections" (
  "id" TEXT NOT NULL,
  "definition" JSONB NOT NULL,
  "credentials" TEXT,
  "tools" JSON NOT NULL,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "connections_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "memories" (
  "id" TEXT NOT NULL,
  "personId" TEXT NOT NULL,
  "version" INTEGER NOT NULL,
  "lessons" JSONB NOT NULL,
  "change" JSONB NOT NULL,
  "undone" BOOLEAN NOT NULL DEFAULT false,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "memories_pkey" PRIMARY KEY ("id")
);
CREATE UNIQUE INDEX "memories_personId_version_key" ON "memories" ("personId", "version");

CREATE TABLE "notes" (
  "id" TEXT NOT NULL,
  "agentId" TEXT NOT NULL,
  "root" TEXT,
  "title" TEXT NOT NULL,
  "body" TEXT NOT NULL,
  "revision" INTEGER NOT NULL DEFAULT 1,
  "status" "NoteStatus" NOT NULL DEFAULT 'pending',
  "reviewerId" TEXT,
  "search" tsvector,
  "expiresAt" TIMESTAMPTZ(3),
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  "updatedAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "notes_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "notes_search_idx" ON "notes" USING GIN ("search");
CREATE INDEX "notes_shared" ON "notes" ("agentId", "expiresAt") WHERE status = 'approved';
CREATE INDEX "notes_unshared" ON "notes" ("root") WHERE status <> 'approved';
CREATE INDEX "notes_root_agentId_title_idx" ON "notes" ("root", "agentId", "title");
CREATE INDEX "notes_createdAt_id_idx" ON "notes" ("createdAt", "id");

CREATE TABLE "files" (
  "root" TEXT NOT NULL,
  "personId" TEXT,
  "agentId" TEXT NOT NULL,
  "place" TEXT NOT NULL,
  "path" TEXT NOT NULL,
  "mediaType" TEXT NOT NULL,
  "sizeBytes" INTEGER NOT NULL,
  "data" BYTEA NOT NULL,
  "updatedAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "files_pkey" PRIMARY KEY ("root", "agentId", "place", "path")
);
CREATE INDEX "files_agentId_idx" ON "files" ("agentId");
CREATE INDEX "files_personId_idx" ON "files" ("personId");

CREATE TABLE "jobs" (
  "id" TEXT NOT NULL,
  "root" TEXT NOT NULL,
  "agentId" TEXT NOT NULL,
  "chain" TEXT[],
  "depth" INTEGER NOT NULL,
  "toolLimits" JSONB NOT NULL,
  "prompt" TEXT NOT NULL,
  "cron" TEXT,
  "every" TEXT,
  "at" TIMESTAMPTZ(3),
  "timezone" TEXT NOT NULL,
  "deliverTo" TEXT,
  "nextAt" TIMESTAMPTZ(3),
  "pausedWhy" TEXT,
  "runId" TEXT,
  "firedAt" TIMESTAMPTZ(3),
  "failures" INTEGER NOT NULL DEFAULT 0,
  "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT "jobs_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "jobs_nextAt_idx" ON "jobs" ("nextAt") WHERE "nextAt" IS NOT NULL;
CREATE INDEX "jobs_root_createdAt_idx" ON "jobs" ("root", "createdAt");
CREATE INDEX "jobs_createdAt_id_idx" ON "jobs" ("createdAt", "id");

CREATE TABLE "incidents" (
  "id" TEXT NOT NULL,
  "title" TEXT NOT NULL,
  "severity" INTEGER NOT NULL,
  "firing" INTEGER NOT NULL,
  "change" TEXT,
  "waitingAt" TIMESTAMPTZ(3),
  "changedAt" TIMESTAMPTZ(3) NOT NULL,
  "seenAt" TIMESTAMPTZ(3) NOT NULL,
  "runId" TEXT,
  "createdAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "incidents_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "incidents_waitingAt_idx" ON "incidents" ("waitingAt") WHERE "waitingAt" IS NOT NULL;
CREATE INDEX "incidents_createdAt_id_idx" ON "incidents" ("createdAt", "id");

CREATE TABLE "alerts" (
  "incidentId" TEXT NOT NULL,
  "fingerprint" TEXT NOT NULL,
  "firing" BOOLEAN NOT NULL,
  "severity" INTEGER NOT NULL,
  "text" TEXT NOT NULL,
  "startsAt" TIMESTAMPTZ(3),
  "changedAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "alerts_pkey" PRIMARY KEY ("incidentId", "fingerprint")
);

CREATE TABLE "triages" (
  "id" TEXT NOT NULL,
  "facts" TEXT[],
  "createdAt" TIMESTAMPTZ(3) NOT NULL,
  CONSTRAINT "triages_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "triages_createdAt_idx" ON "triages" ("createdAt");

ALTER TABLE "people" ADD CONSTRAINT "people_departmentId_fkey" FOREIGN KEY ("departmentId")
  REFERENCES "departments" ("id") ON DELETE SET NULL ON UPDATE CASCADE;
ALTER TABLE "identities" ADD CONSTRAINT "identities_personId_fkey" FOREIGN KEY ("personId")
  REFERENCES "people" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "invitations" ADD CONSTRAINT "invitations_issuerId_fkey" FOREIGN KEY ("issuerId")
  REFERENCES "people" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "sign_ins" ADD CONSTRAINT "sign_ins_personId_fkey" FOREIGN KEY ("personId")
  REFERENCES "people" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "agents" ADD CONSTRAINT "agents_personId_fkey" FOREIGN KEY ("personId")
  REFERENCES "people" ("id") ON DELETE SET NULL ON UPDATE CASCADE;
ALTER TABLE "grants" ADD CONSTRAINT "grants_personId_fkey" FOREIGN KEY ("personId")
  REFERENCES "people" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "tasks" ADD CONSTRAINT "tasks_peerId_fkey" FOREIGN KEY ("peerId")
  REFERENCES "peers" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "tasks" ADD CONSTRAINT "tasks_runId_fkey" FOREIGN KEY ("runId")
  REFERENCES "runs" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "bindings" ADD CONSTRAINT "bindings_agentId_fkey" FOREIGN KEY ("agentId")
  REFERENCES "agents" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "remarks" ADD CONSTRAINT "remarks_personId_fkey" FOREIGN KEY ("personId")
  REFERENCES "people" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "entries" ADD CONSTRAINT "entries_sessionId_fkey" FOREIGN KEY ("sessionId")
  REFERENCES "sessions" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "runs" ADD CONSTRAINT "runs_sessionId_fkey" FOREIGN KEY ("sessionId")
  REFERENCES "sessions" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "calls" ADD CONSTRAINT "calls_runId_fkey" FOREIGN KEY ("runId")
  REFERENCES "runs" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "approvals" ADD CONSTRAINT "approvals_runId_fkey" FOREIGN KEY ("runId")
  REFERENCES "runs" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "questions" ADD CONSTRAINT "questions_runId_fkey" FOREIGN KEY ("runId")
  REFERENCES "runs" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "memories" ADD CONSTRAINT "memories_personId_fkey" FOREIGN KEY ("personId")
  REFERENCES "people" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "notes" ADD CONSTRAINT "notes_agentId_fkey" FOREIGN KEY ("agentId")
  REFERENCES "agents" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "files" ADD CONSTRAINT "files_personId_fkey" FOREIGN KEY ("personId")
  REFERENCES "people" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "files" ADD CONSTRAINT "files_agentId_fkey" FOREIGN KEY ("agentId")
  REFERENCES "agents" ("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "alerts" ADD CONSTRAINT "alerts_incidentId_fkey" FOREIGN KEY ("incidentId")
  REFERENCES "incidents" ("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- What the Prisma schema cannot say.

-- Notes are searched far more often than written, and every search would read the whole list of pending entries.
ALTER INDEX "notes_search_idx" SET (fastupdate = off);
