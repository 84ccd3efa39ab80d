import { MusterError } from '../base/error.ts';
import { MAX_AGENTS_PER_COMMAND } from '../base/limits.ts';

export const AGENTS_FORM = 'PROGRAM[:COUNT],... such as claude:2,codex';

export type AgentCount = { program: string; count: number };

/** Returns undefined if `spec` is not written as `AGENTS_FORM` says. */
export function parseAgentCounts(spec: string): AgentCount[] | undefined {
  const items = spec
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
  const counts = items.map((item) => {
    const colon = item.lastIndexOf(':');
    if (colon < 0) return { program: item, count: 1 };
    const program = item.slice(0, colon).trim();
    const count = item.slice(colon + 1).trim();
    return { program, count: /^\d+$/.test(count) ? Number(count) : 0 };
  });
  return counts.length > 0 && counts.every(({ program, count }) => program && count > 0) ? counts : undefined;
}

export function checkAgentCount(total: number): void {
  if (total <= MAX_AGENTS_PER_COMMAND) return;
  throw new MusterError(
    'usage',
    `${total} agents is over the limit of ${MAX_AGENTS_PER_COMMAND} a command.`,
    {
      hint: 'start them with several commands',
    },
  );
}

/** Returns the program of each agent to start. `random` stands for the default programs, taken in turn. */
export function expandAgents(spec: string | undefined, defaults: readonly AgentCount[]): string[] {
  const counts = spec === undefined ? defaults : parseAgentCounts(spec);
  if (!counts)
    throw new MusterError('usage', `Can't read the agents "${spec}".`, { hint: `write ${AGENTS_FORM}` });
  checkAgentCount(counts.reduce((total, { count }) => total + count, 0));
  const pool = defaults.map(({ program }) => program).filter((program) => program !== 'random');
  return counts.flatMap(({ program, count }) =>
    Array.from({ length: count }, (_, n) =>
      program === 'random' ? (pool[n % pool.length] ?? 'claude') : program,
    ),
  );
}
