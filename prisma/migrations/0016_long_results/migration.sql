CREATE TABLE "long_results" (
    "id" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "text" TEXT NOT NULL,

    CONSTRAINT "long_results_pkey" PRIMARY KEY ("id")
);

CREATE INDEX "long_results_runId_idx" ON "long_results"("runId");

ALTER TABLE "long_results" ADD CONSTRAINT "long_results_runId_fkey" FOREIGN KEY ("runId") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;
