import { endProcesses, type Process, withDescendants } from '../base/processes.ts';

/** Everything that an agent starts inherits this variable, even across `setsid`, `nohup` and the death of a parent. */
export const OWNER_VARIABLE = 'MUSTER_AGENT_ID';

/**
 * Picks the processes that certainly belong to these agents: those that have an agent's id in their environment or are
 * in a pane's process group, and the descendants of both. A process's working folder proves nothing, because the user's
 * own shell may be in the worktree.
 */
export function ownedProcesses(table: Process[], agentIds: Set<string>, panePids: Set<number>): Process[] {
  const owners = new Map(table.map((entry) => [entry, entry.variable(OWNER_VARIABLE)]));
  const isOurs = (entry: Process) => agentIds.has(owners.get(entry) ?? '');
  const owned = withDescendants(table, (entry) => isOurs(entry) || panePids.has(entry.group));
  // This process and its children are spared, because an agent may run muster to end itself.
  const self = new Set(withDescendants(table, ({ pid }) => pid === process.pid));
  return owned.filter((entry) => !self.has(entry));
}

/** Ends the processes of these agents, and returns the pids of any that would not end. */
export function endOwnedProcesses(agentIds: string[], panePids: number[]): Promise<number[]> {
  const ids = new Set(agentIds);
  const pids = new Set(panePids);
  return endProcesses((table) => ownedProcesses(table, ids, pids));
}

/**
 * This variable marks the processes that the coder's terminals start. If such a process starts another agent or a
 * background job of muster's, that must not inherit the mark.
 */
export const TERMINAL_VARIABLE = 'MUSTER_TERMINAL';
