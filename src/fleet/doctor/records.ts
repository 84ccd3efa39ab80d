import fs from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { numbered } from '../../agents/names.ts';
import { toProblem } from '../../base/error.ts';
import { listIfExists, removeAll } from '../../base/files.ts';
import { isLocked } from '../../base/lock.ts';
import { agentLock } from '../../state/locks.ts';
import type { Agent } from '../../state/record.ts';
import {
  DamagedStateError,
  readAgents,
  readRecordCopies,
  rebuildState,
  updateState,
  writeRecordCopy,
} from '../../state/store.ts';
import type { Context } from '../context.ts';
import { isInterrupted, withAgents } from '../recovery/lock-agents.ts';
import type { Finding } from './finding.ts';
import { checkUndos } from './unfinished-undo.ts';

export function checkStateFile(ctx: Context): Finding[] {
  try {
    readRecordCopies(ctx.paths);
    readAgents(ctx.paths);
    return [];
  } catch (error) {
    const { message, reason, hint } = toProblem(error);
    if (!(error instanceof DamagedStateError)) return [{ level: 'problem', subject: 'state', message, hint }];
    const fix = async () => {
      const kept = await rebuildState(ctx.paths);
      return `rebuilt from the agents' metadata${kept ? `; the damaged file is kept as ${kept}` : ''}`;
    };
    return [{ level: 'problem', subject: 'state', message, reason, fix }];
  }
}

function unrecorded(ctx: Context, id: string, copy: Agent | undefined): Finding {
  if (!copy || !(copy.host || fs.existsSync(copy.worktree_path))) {
    const fix = async () => {
      removeAll(ctx.paths.agent(id));
      return 'removed';
    };
    return {
      level: 'problem',
      subject: 'metadata',
      message: `${ctx.paths.agent(id)} belongs to no agent`,
      fix,
    };
  }
  const fix = () =>
    updateState(ctx.paths, (state) => {
      const isTaken = (name: string) =>
        Object.values(state.agents).some((agent) => agent.name === name && agent.git_dir === copy.git_dir);
      const name = numbered(copy.name, isTaken);
      const session = numbered(copy.session, (candidate) => candidate in state.agents);
      state.agents[session] = { ...copy, name, session };
      return `recorded again, as ${name}`;
    });
  return {
    level: 'problem',
    subject: copy.name,
    message: 'has a worktree and metadata, but no record in state.json',
    fix,
  };
}

/** Compares `state.json` with the metadata folders, and finds the commands that were left unfinished. */
export function checkRecords(ctx: Context): Finding[] {
  // The folders are read first, then the locks, then the records. In that order, an agent that a running command is
  // making or removing is never taken for a leftover.
  const folders = listIfExists(ctx.paths.agents).filter(
    (id) => /^[0-9a-f]{12}$/.test(id) && !isLocked(agentLock(ctx.paths, id)),
  );
  const agents = readAgents(ctx.paths);
  const copies = new Map(readRecordCopies(ctx.paths).map((copy) => [copy.id, copy]));
  const recorded = new Set(agents.map(({ id }) => id));
  const findings = folders.filter((id) => !recorded.has(id)).map((id) => unrecorded(ctx, id, copies.get(id)));

  for (const agent of agents.filter(({ id }) => !isLocked(agentLock(ctx.paths, id)))) {
    const underLock = (action: (current: Agent | undefined) => string) => () =>
      withAgents(ctx, [agent], async ([current]) => action(current));
    const found = { level: 'problem', subject: agent.name } as const;
    if (isInterrupted(agent)) {
      const fix = underLock((current) =>
        current ? 'settled; the agent is kept' : 'settled; the agent is removed',
      );
      findings.push({ ...found, message: `a command was interrupted while it was ${agent.phase}`, fix });
    } else if (!isDeepStrictEqual(copies.get(agent.id), agent)) {
      const fix = underLock((current) => {
        if (current) writeRecordCopy(ctx.paths, current);
        return 'written again';
      });
      findings.push({ ...found, message: 'the copy of its record is missing or out of date', fix });
    }
  }
  return [...findings, ...checkUndos(ctx)];
}
