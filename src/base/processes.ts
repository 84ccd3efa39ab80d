import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, ignoring } from './error.ts';
import { system } from './system/index.ts';
import type { Process } from './system/system.ts';

export type { Process };

const GONE_OR_FOREIGN = ['ESRCH', 'EPERM'];
const TERM_GRACE_MS = 2000;
const KILL_GRACE_MS = 3000;

/** Lists the live processes. Zombies are left out, because they hold nothing and can't be ended. */
export const listProcesses = () => system.listProcesses();

/** Tells a process from every other, including a later one with the same pid. */
export const identity = ({ pid, started }: Process) => `${pid} ${started}`;

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
  return !system.isZombie(pid);
}

export function withDescendants(table: Process[], isRoot: (candidate: Process) => boolean): Process[] {
  const children = new Map<number, Process[]>();
  for (const entry of table) {
    const siblings = children.get(entry.parent);
    if (siblings) siblings.push(entry);
    else children.set(entry.parent, [entry]);
  }
  const found = new Set(table.filter(isRoot));
  for (const entry of found) for (const child of children.get(entry.pid) ?? []) found.add(child);
  return [...found];
}

/**
 * Sends TERM, then KILL, to the processes that `select` picks. `select` is called again until none is left, so that
 * processes forked meanwhile end too. Returns the pids that would not end.
 */
export async function endProcesses(select: (table: Process[]) => Process[]): Promise<number[]> {
  const signalled = new Set<string>();
  const begun = Date.now();
  for (let pause = 5; ; pause = Math.min(pause * 2, 100)) {
    const table = listProcesses();
    // A process that lost its parent since the last round is no longer selected, but must still be ended.
    const targets = new Set([...select(table), ...table.filter((entry) => signalled.has(identity(entry)))]);
    const elapsed = Date.now() - begun;
    if (targets.size === 0 || elapsed > TERM_GRACE_MS + KILL_GRACE_MS)
      return [...targets].map(({ pid }) => pid);
    for (const target of targets) {
      const overdue = elapsed > TERM_GRACE_MS;
      if (!overdue && signalled.has(identity(target))) continue;
      signalled.add(identity(target));
      ignoring(GONE_OR_FOREIGN, () => process.kill(target.pid, overdue ? 'SIGKILL' : 'SIGTERM'));
    }
    await sleep(pause);
  }
}
