import type { Claims } from "../authority/token.ts";
import type { ModelRequest, Reply } from "../models/model.ts";
import type { Engine } from "./engine.ts";
import type { Run } from "./run.ts";
import type { Standing } from "./standing.ts";

/** What a tool knows about the call it serves. */
export interface CallContext {
  engine: Engine;
  run: Run;
  callId: string;
  /** As the gate saw it when it allowed this call. */
  standing: Standing;
  claims: Claims;
  signal: AbortSignal;
  /** A model call on the side, counted against the run's limits. */
  complete(request: ModelRequest): Promise<Reply>;
}
