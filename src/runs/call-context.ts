/** What a tool knows about the call it serves. */
export interface CallContext {
  signal: AbortSignal;
}
