/**
 * A verdict is the result of checking and ranking a batch. It is kept while the tab is open, because checks take long.
 */
import type { Attempt } from '../../../fleet/compare/compare.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import type { HistoryView } from '../../../fleet/undo/list-history.ts';
import { createStore } from '../ui/store.ts';

export type Verdict = {
  at: string;
  /** The command that was run in place of the repository's own checks. */
  check: string | undefined;
  attempts: Attempt[];
  /** The agents as they were when the checks began. */
  agents: AgentJson[];
};

export const verdicts = createStore<Record<string, Verdict | undefined>>({});

/**
 * Finds an agent's attempt in a verdict, and says whether the agent has changed since. The agent is matched by id,
 * because its name may have been reused.
 */
export function judgementOf(
  verdict: Verdict | undefined,
  agent: AgentJson,
): { attempt?: Attempt; isStale?: boolean } {
  const then = verdict?.agents.find(({ id }) => id === agent.id);
  const attempt = verdict?.attempts.find(({ name }) => name === then?.name);
  if (!then || !attempt) return {};
  // The list can lag behind the work, so an agent that has only caught up with what was judged has not changed.
  const earlier = [then, attempt];
  const isResized =
    then.added !== null &&
    agent.added !== null &&
    earlier.every(({ added, removed }) => added !== agent.added || removed !== agent.removed);
  return { attempt, isStale: isResized || earlier.every(({ status }) => status !== agent.status) };
}

/** Finds the latest pick of one of these agents that can still be undone. */
export const pickOf = (history: HistoryView[], agents: AgentJson[]) =>
  history.find(
    ({ action, undoable, landed, at }) =>
      action === 'pick' &&
      undoable &&
      agents.some(
        ({ name, createdAt }) => landed[0]?.name === name && Date.parse(at) >= Date.parse(createdAt),
      ),
  );
