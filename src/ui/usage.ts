import { count } from '../base/text/words.ts';
import type { UsageTotal } from '../fleet/list/usage-total.ts';

export function formatTokens(tokens: number | null): string {
  if (tokens === null) return '?';
  if (tokens < 1000) return String(tokens);
  return tokens < 999_950 ? `${(tokens / 1000).toFixed(1)}k` : `${(tokens / 1e6).toFixed(1)}M`;
}

export function formatCost(dollars: number | null): string {
  if (dollars === null) return '?';
  return dollars > 0 && dollars < 0.005 ? '<$0.01' : `$${dollars.toFixed(2)}`;
}

export function renderTotal({ inputTokens, outputTokens, costUsd, unknown }: UsageTotal): string {
  const without = (agents: number) => (agents > 0 ? ` (unknown for ${count(agents, 'agent')})` : '');
  const tokens = `${formatTokens(inputTokens)} tokens in, ${formatTokens(outputTokens)} out${without(unknown.tokens)}`;
  return `Total: ${inputTokens === null ? 'tokens unknown' : tokens}; ${costUsd === null ? 'cost unknown' : formatCost(costUsd) + without(unknown.cost)}`;
}
