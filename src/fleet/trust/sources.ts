import type { Agent } from '../../state/record.ts';
import type { Source } from './trust-state.ts';

/** The files from which a checkout's commands can come: its own, and those that its agents were started with. */
export function configSources(checkout: string, agents: readonly Agent[]): Source[] {
  const files = new Set([undefined, ...agents.map(({ config_file }) => config_file)]);
  return [...files].map((file) => ({ checkout, file }));
}
