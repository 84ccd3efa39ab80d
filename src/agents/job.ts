/** A job is the command that one tmux pane runs. This file writes jobs for launcher.sh, and reads their progress. */
import fs from 'node:fs';
import path from 'node:path';
import type { Confine, Env } from '../base/env.ts';
import { lstatIfExists, makePrivateDir, readIfExists, writeAtomic } from '../base/files.ts';
import { system } from '../base/system/index.ts';
import { agentFile, type JobFileKind } from '../state/agent-files.ts';
import type { Window } from '../tmux/sessions.ts';
import launcher from './launcher.sh?raw';
import { OWNER_VARIABLE } from './owned-processes.ts';

/** A job is passed in a private file, because tmux accepts only 16 KB of command, and other users can see arguments. */
type Job = {
  argv: readonly string[];
  cwd: string;
  env: Env;
  /** Puts the command, and its setup, in a sandbox. The launcher itself stays outside. */
  confine?: Confine | undefined;
  /** Copy the output to this file, and give the command no input. */
  log?: string;
  /** A file to read in place of the terminal. */
  stdin?: string | undefined;
  /** Shell commands that must succeed first, or `await` to wait for those of the agent's own job. */
  setup?: readonly string[] | 'await' | undefined;
  /**
   * The launcher records what `setup` changes relative to this commit, so that it doesn't count as the agent's work.
   */
  base?: string;
};

/** Identifies a job and the folder of its files. `role` is `agent`, `dev` or the name of one `muster run`. */
export type JobSlot = { dir: string; agentId: string; role: string };

export type JobProgress = {
  startedAt: number | undefined;
  exitCode: number | undefined;
  isSettingUp: boolean;
};

/** These variables are left out of a job, because the caller's values describe the wrong terminal or folder. */
const FROM_THE_PANE = /^(TERM|TERM_PROGRAM|TERM_PROGRAM_VERSION|TMUX|TMUX_PANE|COLUMNS|LINES|PWD|OLDPWD|_)$/;
/** The names that the launcher can export. Setting IFS would change how it passes on arguments in bash 3.2. */
const SHELL_NAME = /^(?!IFS$)[A-Za-z_]\w*$/;

export const paneTag = (agentId: string, role: string) => `${agentId}:${role}`;

export const jobFile = ({ dir, role }: JobSlot, kind: JobFileKind) => path.join(dir, `${role}.${kind}`);

function field(kind: string, value: string): string {
  return `${value.includes('\n') ? `${kind} ${Buffer.byteLength(value)}` : kind}\n${value}\n`;
}

/** The words to put before a command so that it runs in the job's sandbox, and the environment that they need. */
function entranceOf({ cwd, env, confine }: Job): { entrance: string[]; env: Env } {
  if (!confine) return { entrance: [], env };
  const confined = confine({ argv: ['true'], cwd, env, sharesTerminal: true, leavesChildren: true });
  return { entrance: confined.argv.slice(0, -1), env: confined.env };
}

function encodeJob(slot: JobSlot, job: Job): string {
  const { argv, cwd, log, stdin, setup = [], base } = job;
  const { entrance, env } = entranceOf(job);
  const variables = Object.entries(env).filter(
    ([name, value]) => value !== undefined && !FROM_THE_PANE.test(name),
  );
  const assignments = (inShell: boolean) =>
    variables
      .filter(([name]) => SHELL_NAME.test(name) === inShell)
      .map(([name, value]) => `${name}=${value}`);
  // sh can't export a name like `my.key`, so env(1) adds such variables and then replaces itself with the command.
  const odd = assignments(false);
  const envProgram = fs.existsSync('/usr/bin/env') ? '/usr/bin/env' : '/bin/env';
  const command = odd.length > 0 ? [envProgram, '--', ...odd, ...argv] : argv;
  const badge = system.badgeFile(OWNER_VARIABLE, slot.agentId);
  return [
    field('cwd', cwd),
    badge ? field('badge', badge) : '',
    ...assignments(true).map((assignment) => field('env', assignment)),
    ...entrance.map((word) => field('arg', word)),
    log ? field('log', log) : '',
    stdin ? field('stdin', stdin) : '',
    base && setup.length > 0 ? field('record-setup', base) : '',
    ...(setup === 'await' ? [field('await-setup', '')] : setup.map((step) => field('setup', step))),
    setup !== 'await' && setup.length > 0 ? field('setup-done', '') : '',
    field('command', ''),
    ...command.map((word) => field('arg', word)),
  ].join('');
}

export function clearJob(slot: JobSlot): void {
  for (const kind of ['job', 'setup', 'started', 'exit', 'flushed', 'screen', 'ended'] as const) {
    // Most are absent, and rmSync finds that out by way of an error, which is slow.
    if (lstatIfExists(jobFile(slot, kind))) fs.rmSync(jobFile(slot, kind), { force: true });
  }
}

/** Writes the job, and returns the tmux window that will run it. */
export function prepareJob(slot: JobSlot, job: Job, name = slot.role): Window {
  makePrivateDir(slot.dir);
  clearJob(slot);
  // Each agent has its own copy of the launcher, so that upgrading or removing muster can't affect a running agent.
  const script = agentFile(slot.dir, 'launcher.sh');
  writeAtomic(script, launcher);
  writeAtomic(jobFile(slot, 'job'), encodeJob(slot, job));
  const argv: Window['argv'] = ['/bin/sh', script, path.join(slot.dir, slot.role)];
  return { name, tag: paneTag(slot.agentId, slot.role), cwd: job.cwd, argv };
}

export function readJobProgress(slot: JobSlot): JobProgress {
  const exit = readIfExists(jobFile(slot, 'exit'));
  const startedAt = lstatIfExists(jobFile(slot, 'started'))?.mtimeMs;
  return {
    startedAt,
    isSettingUp: startedAt === undefined && fs.existsSync(jobFile(slot, 'setup')),
    exitCode: exit?.endsWith('\n') ? Number(exit) : undefined,
  };
}

/** The launcher makes this file when all of an agent's setup has succeeded. */
export const setupMarker = (dir: string) => agentFile(dir, 'setup.done');
