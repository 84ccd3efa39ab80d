/** `muster next` chooses the agent to turn to. */
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { type AgentStatus, readAgentStatuses } from '../status/read-status.ts';
import { agentsInScope, type Scope, stateOf } from '../status/tally.ts';

/** An open request holds up a turn, so it comes before a turn that went wrong, and that before one that went well. */
function rankOf(seen: AgentStatus): number | undefined {
  if (!seen.pane) return undefined;
  if (seen.request) return 0;
  const state = stateOf(seen);
  if (state === 'needsYou') return 1;
  return state === 'ready' ? 2 : undefined;
}

const waitingSince = ({ request, since, pane }: AgentStatus) =>
  request?.since ?? since ?? pane?.activeAt ?? 0;

/**
 * Gives the agent that has waited longest. From the session of one that waits, it gives the one after that, so that
 * the same key goes round them all. Only an open request may jump that queue.
 */
export function chooseNext(statuses: readonly AgentStatus[], session?: string): AgentStatus | undefined {
  const queue = statuses
    .flatMap((seen) => {
      const rank = rankOf(seen);
      return rank === undefined ? [] : { seen, rank };
    })
    .sort((a, b) => a.rank - b.rank || waitingSince(a.seen) - waitingSince(b.seen))
    .map(({ seen }) => seen);
  const at = queue.findIndex(({ agent, pane }) => !agent.host && pane?.session === session);
  const others = [...queue.slice(at + 1), ...queue.slice(0, Math.max(0, at))];
  return others.find(({ request }) => request) ?? others[0];
}

/** `session` is the one that the user is looking at. */
export async function findNext(ctx: Context, scope: Scope, session?: string): Promise<Agent | undefined> {
  return chooseNext(await readAgentStatuses(ctx, await agentsInScope(ctx, scope)), session)?.agent;
}
