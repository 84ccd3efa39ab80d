/** Runs the model's shell commands, and keeps track of their processes so that they can be ended later. */

import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { TERMINAL_VARIABLE } from '../../agents/owned-processes.ts';
import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { uniqueId } from '../../base/files.ts';
import {
  endProcesses,
  identity,
  listProcesses,
  type Process,
  withDescendants,
} from '../../base/processes.ts';
import { system } from '../../base/system/index.ts';
import { unreadOutput } from './terminal-output.ts';

/** How long to wait for more output after the shell has exited, if another process still holds the pipe open. */
const PIPE_GRACE_MS = 100;
/** These variables keep commands from waiting for a pager, an editor or a password, since nobody could answer. */
const UNATTENDED = {
  TERM: 'dumb',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
};

export type Terminal = {
  id: string;
  /** How the shell ended, such as "exit code 0". Undefined while it runs. */
  outcome: string | undefined;
  hasFailed: boolean;
  /** Resolves when the shell has exited and its output has been read. */
  ended: Promise<void>;
  takeOutput(): string;
  /** Picks this terminal's processes from the table, including those that the shell left running. */
  processes(table: Process[]): Process[];
  close(): void;
};

const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 16);

async function launch({ cwd, env }: Place, command: string, id: string, mark: string): Promise<Terminal> {
  const shell = fs.existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh';
  const badge = system.badge(TERMINAL_VARIABLE, mark);
  // One pipe for both streams keeps their lines in order.
  const child = spawn('/bin/sh', ['-c', 'exec "$0" -c "$1" 2>&1', shell, command], {
    cwd,
    env: { ...env, ...UNATTENDED, [TERMINAL_VARIABLE]: mark },
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore', ...badge.stdio],
  });
  await once(child, 'spawn').catch((error) => {
    badge.release();
    throw error;
  });
  const output = unreadOutput();
  child.stdout?.setEncoding('utf8').on('data', output.add);
  // After the shell exits, its pid may be reused as another group's id. So the group's members are recorded at exit.
  let leftBehind: Set<string> | undefined;
  const isInGroup = (entry: Process) =>
    leftBehind ? leftBehind.has(identity(entry)) : entry.group === child.pid;
  const terminal: Terminal = {
    id,
    outcome: undefined,
    hasFailed: false,
    ended: new Promise((resolve) => {
      let grace: NodeJS.Timeout | undefined;
      const finish = () => {
        clearTimeout(grace);
        terminal.outcome = child.signalCode ? `ended by ${child.signalCode}` : `exit code ${child.exitCode}`;
        terminal.hasFailed = child.exitCode !== 0;
        resolve();
      };
      child.once('close', finish).once('exit', () => {
        leftBehind = new Set(listProcesses().filter(isInGroup).map(identity));
        grace = setTimeout(() => setImmediate(finish), PIPE_GRACE_MS);
      });
    }),
    takeOutput: output.take,
    processes: (table) =>
      withDescendants(table, (entry) => isInGroup(entry) || entry.variable(TERMINAL_VARIABLE) === mark),
    close() {
      child.stdout?.destroy();
      badge.release();
    },
  };
  return terminal;
}

async function end(select: (table: Process[]) => Process[]): Promise<void> {
  // This process is spared, because it may itself have been started from the conversation that it has resumed.
  const left = await endProcesses((table) => select(table).filter(({ pid }) => pid !== process.pid));
  if (left.length > 0) throw new MusterError('failed', `These processes would not end: ${left.join(', ')}.`);
}

export type Terminals = ReturnType<typeof openTerminals>;

/**
 * Opens the set of terminals of one conversation. Each command's environment is marked with the conversation, the turn
 * and the terminal, so that its processes can be found even by a later run of muster.
 */
export function openTerminals(cwd: string, conversationId: string) {
  const owner = `${digest(`${cwd}\0${conversationId}`)}:`;
  const turnPrefix = (turn: string) => `${owner}${digest(turn)}:`;
  const open = new Map<string, { terminal: Terminal; mark: string }>();

  function forget({ id, close }: Terminal): void {
    close();
    open.delete(id);
  }

  /** Ends the processes whose mark starts with one of `prefixes`, and returns how many terminals had any running. */
  async function releaseMarked(prefixes: string[]): Promise<number> {
    const isWanted = (mark = '') => prefixes.some((prefix) => mark.startsWith(prefix));
    const known = [...open.values()].filter(({ mark }) => isWanted(mark));
    const busyMarks = new Set<string | undefined>();
    try {
      await end((table) => {
        const marked = table.filter((entry) => isWanted(entry.variable(TERMINAL_VARIABLE)));
        for (const entry of marked) busyMarks.add(entry.variable(TERMINAL_VARIABLE));
        const running = known.flatMap(({ terminal, mark }) => {
          const processes = terminal.processes(table);
          if (processes.length > 0) busyMarks.add(mark);
          return processes;
        });
        return [...running, ...withDescendants(table, (entry) => marked.includes(entry))];
      });
    } finally {
      for (const { terminal } of known) forget(terminal);
    }
    busyMarks.delete(undefined);
    return busyMarks.size;
  }

  return {
    async start(place: Place, command: string, turn: string): Promise<Terminal> {
      const id = `t${uniqueId().slice(0, 8)}`;
      const mark = turnPrefix(turn) + id;
      const terminal = await launch(place, command, id, mark);
      open.set(id, { terminal, mark });
      return terminal;
    },
    find(id: string): Terminal {
      const found = open.get(id);
      if (found) return found.terminal;
      throw new MusterError(
        'usage',
        `There is no terminal ${id}. It was released, or muster was restarted.`,
        {
          hint: open.size > 0 ? `the terminals are ${[...open.keys()].join(', ')}` : undefined,
        },
      );
    },
    async kill(terminal: Terminal): Promise<void> {
      await end(terminal.processes);
      await terminal.ended;
    },
    forget,
    releaseTurns: (turns: readonly string[]) => releaseMarked(turns.map(turnPrefix)),
    releaseAll: () => releaseMarked([owner]),
  };
}
