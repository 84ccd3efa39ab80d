/** A null count is unknown. `inputTokens` includes the tokens that were read from or written to a cache. */
export type Usage = { inputTokens: number | null; outputTokens: number | null; costUsd: number | null };
