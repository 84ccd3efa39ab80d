import type { Usage } from '../../base/usage.ts';

/** Each figure is the sum over the agents for which it is known. `unknown` counts the other agents. */
export type UsageTotal = Usage & { agents: number; unknown: { tokens: number; cost: number } };

export function totalUsage(agents: readonly { usage: Usage }[]): UsageTotal {
  const known = (key: keyof Usage) => agents.flatMap(({ usage }) => usage[key] ?? []);
  const sum = (key: keyof Usage) => (known(key).length > 0 ? known(key).reduce((a, b) => a + b) : null);
  return {
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    costUsd: sum('costUsd'),
    agents: agents.length,
    unknown: {
      tokens: agents.length - known('inputTokens').length,
      cost: agents.length - known('costUsd').length,
    },
  };
}
