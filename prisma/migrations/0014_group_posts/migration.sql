-- A turn in a group reads what Deputy lately sent to its own thread, however much the rest of the chat holds.
CREATE INDEX "outbox_in_groups" ON "outbox"("channel", "chat", "thread", "createdAt") WHERE "personId" IS NULL;

-- It also reads the other people's sessions there. Each run of a job has a session too, with no user.
DROP INDEX "sessions_in_groups";
CREATE INDEX "sessions_in_groups" ON "sessions"("channel", "chat", "thread") WHERE (audience = 'group' AND "userId" <> '');
