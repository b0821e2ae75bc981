import type { Usage } from "../model.ts";

interface CacheDetails {
  cached_tokens?: number | null;
  cache_write_tokens?: number | null;
}

/** OpenAI's input count includes what was read from and written to the cache. Ours do not overlap. */
export function toUsage(inputTokens = 0, outputTokens = 0, cache?: CacheDetails | null): Usage {
  const cacheReadTokens = cache?.cached_tokens ?? 0;
  const cacheWriteTokens = cache?.cache_write_tokens ?? 0;
  return {
    inputTokens: inputTokens - cacheReadTokens - cacheWriteTokens,
    cacheReadTokens,
    cacheWriteTokens,
    outputTokens,
  };
}
