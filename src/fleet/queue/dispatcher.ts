import { setTimeout as sleep } from 'node:timers/promises';
import { mayBeWorking } from '../../agents/outcome.ts';
import { toProblem } from '../../base/error.ts';
import { writeAtomic } from '../../base/files.ts';
import { tryLock, withLock } from '../../base/lock.ts';
import { admissionLock, agentLock, dispatcherLock } from '../../state/locks.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { groupByRepository, worktreeOf } from '../agent/locations.ts';
import { dequeue, keptEnvironment, queueErrorFile } from '../agent/queued.ts';
import type { Context } from '../context.ts';
import { configOf } from '../project.ts';
import { recover, reread } from '../recovery/lock-agents.ts';
import { openAgentWindows, prepareWindows, wasPrompted } from '../session/launch.ts';
import { type AgentStatus, createStatusReader } from '../status/read-status.ts';
import { messageWithoutHint } from '../trust/refusal.ts';
import { withStoredTrustOnly } from '../trust/unattended.ts';

const EVERY_MS = 700;

const isInQueue = ({ status, agent }: AgentStatus) =>
  agent.queued_under !== undefined && (status === 'queued' || agent.phase === 'starting');

const takesPlace = (seen: AgentStatus) => mayBeWorking(seen) && !isInQueue(seen);

/** Says whether it now takes a place. One that another command has claimed is left for the next round. */
async function launch(ctx: Context, { agent: seen, pane }: AgentStatus): Promise<boolean> {
  const lock = await tryLock(agentLock(ctx.paths, seen.id));
  try {
    const [agent] = lock ? reread(ctx, [seen]) : [];
    if (!agent?.queued_under || agent.phase !== 'live') return false;
    // A dispatcher that died may have launched it and not said so.
    const isNew = !pane && !wasPrompted(ctx, agent);
    if (isNew) {
      worktreeOf(ctx, agent);
      const asCaller = { ...ctx, env: keptEnvironment(ctx, agent) ?? ctx.env };
      // The queue serves every repository, whichever one the command that set it going was run in.
      const config = await configOf(withStoredTrustOnly(ctx), agent);
      await openAgentWindows(ctx, agent, prepareWindows(asCaller, agent, config, agent.prompt));
    }
    await dequeue(ctx, [agent]);
    return isNew;
  } catch (error) {
    const { output = '' } = toProblem(error);
    writeAtomic(queueErrorFile(ctx, seen), `can't start: ${messageWithoutHint(error)} ${output}`.trim());
    return false;
  } finally {
    await lock?.release();
  }
}

const isQueued = (agent: Agent) => agent.queued_under !== undefined;

/** Launches queued agents, oldest first, while their repository has room. */
export function admit(ctx: Context, observe = createStatusReader(ctx)): Promise<void> {
  return withLock(admissionLock(ctx.paths), async () => {
    const repositories = groupByRepository(readAgents(ctx.paths), (agent) => agent).filter((group) =>
      group.some(isQueued),
    );
    for (const group of groupByRepository(await observe(repositories.flat()), ({ agent }) => agent)) {
      let working = group.filter(takesPlace).length;
      for (const seen of group) {
        const limit = seen.agent.queued_under;
        if (limit && (seen.pane || working < limit) && (await launch(ctx, seen))) working++;
      }
    }
  });
}

/** Runs until nothing is queued. Only one does so at a time. */
export async function dispatch(ctx: Context): Promise<void> {
  const observe = createStatusReader(ctx);
  const waiting = () => readAgents(ctx.paths).filter(isQueued);
  // Looked at again after the lock is released: an agent queued just before saw no need for another dispatcher.
  while (waiting().length > 0) {
    const lock = await tryLock(dispatcherLock(ctx.paths));
    if (!lock) return;
    try {
      while (lock.isHeld() && waiting().length > 0) {
        await recover(ctx, waiting());
        // tmux may be away for a moment, and nobody is there to tell.
        await admit(ctx, observe).catch(() => {});
        await sleep(EVERY_MS, undefined, { signal: ctx.signal });
      }
    } finally {
      await lock.release();
    }
  }
}
