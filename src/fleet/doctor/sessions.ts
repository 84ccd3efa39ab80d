import { ownedProcesses } from '../../agents/owned-processes.ts';
import { listProcesses } from '../../base/processes.ts';
import { count } from '../../base/text/words.ts';
import { portAnswers } from '../../ports/probe.ts';
import { type Agent, portsOf } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { listPanes } from '../../tmux/panes.ts';
import type { Context } from '../context.ts';
import { readAgentStatuses } from '../status/read-status.ts';
import type { Finding } from './finding.ts';

async function describeStopped(agent: Agent): Promise<Finding> {
  const found = { level: 'note', subject: agent.name, hint: `muster resume ${agent.name}` } as const;
  const left = ownedProcesses(listProcesses(), [{ id: agent.id }]);
  if (left.length > 0) {
    const message = `has no session, but ${count(left.length, 'process', 'processes')} of its own still running`;
    return { ...found, message, hint: `${found.hint}, or end them with: muster stop ${agent.name}` };
  }
  const isTaken = agent.port !== undefined && (await portAnswers(agent.port));
  return {
    ...found,
    message: isTaken ? `is stopped, and something else has its port ${agent.port}` : 'is stopped',
  };
}

/** Compares the records with tmux's sessions and with the ports in use. */
export async function checkSessions(ctx: Context): Promise<Finding[]> {
  const panes = await listPanes(ctx.env);
  const agents = readAgents(ctx.paths);
  const findings: Finding[] = [];

  const holders = new Map<number, Agent>();
  for (const { agent, status } of await readAgentStatuses(ctx, agents)) {
    if (status === 'stopped' && !agent.host) findings.push(await describeStopped(agent));
    for (const port of portsOf(agent)) {
      const other = holders.get(port);
      holders.set(port, other ?? agent);
      if (!other) continue;
      const hint = `give it another: muster stop ${agent.name} && muster resume ${agent.name}`;
      findings.push({
        level: 'problem',
        subject: agent.name,
        message: `has the same port as ${other.name}, ${port}`,
        hint,
      });
    }
  }

  // A session with no record may belong to a muster with another data folder, so it is reported and never closed.
  const ids = new Set(agents.map(({ id }) => id));
  for (const session of new Set(
    panes.filter(({ tag }) => tag && !ids.has(tag.split(':')[0] ?? '')).map((pane) => pane.session),
  )) {
    const hint = `if you don't need it: tmux kill-session -t =${session}`;
    findings.push({
      level: 'note',
      subject: 'session',
      message: `${session} was opened by muster, but has no record`,
      hint,
    });
  }
  return findings;
}
