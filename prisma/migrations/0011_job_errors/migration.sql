ALTER TABLE "jobs" ADD COLUMN "lastError" TEXT;
