/**
 * The files in an agent's metadata folder, and what a kill does with each. An `archived` file is put aside and comes
 * back with `undo`. A `dropped` file describes one worktree or one launch, so it would be wrong afterwards.
 *
 * Running agents use these names from their own copies of the shell scripts, so none can be changed. A program's
 * adapter may keep further files in the folder, and those are archived.
 */

import path from 'node:path';

type AtKill = 'archived' | 'dropped';

const AGENT_FILES = {
  /** A copy of the agent's record, from which `state.json` can be rebuilt. */
  'agent.json': 'dropped',
  /** The task, for programs that read it from a file. */
  prompt: 'archived',
  /** The prompt that the agent was started with, if its record holds only the start. */
  'whole-prompt': 'archived',
  /** A fork's first message, and the conversation that it starts from. */
  'fork.json': 'archived',
  /** On a host, the project's settings as they were sent with the agent. */
  'muster.yaml': 'archived',
  /** Which commits the agent made, and which of them have landed. */
  'ledger.json': 'archived',
  /** The conflicts that `checkpoint --resolve` handed to the agent. */
  'handover.json': 'archived',

  /** Scratch space for reading the worktree: a copy of its index, and cached results. */
  git: 'dropped',
  /** A stand-in for git's admin folder, for a worktree that has lost its own. */
  'git/stand-in': 'dropped',
  /** What the last snapshot fetched from a remote agent's host holds. */
  'git/fetched.json': 'dropped',
  /** The environment with which the service reaches a remote agent's host. */
  'host.job': 'dropped',

  /** The script that runs each pane's job. */
  'launcher.sh': 'archived',
  /** The script that a program's hooks call to report an event. */
  'hook.sh': 'archived',
  /** The events that the hooks have reported, one a line. */
  events: 'archived',
  /** The built-in agent's conversation as plain text, for `logs`. */
  transcript: 'archived',
  /** A sandboxed program's settings and conversations. It writes these itself, so nothing here is trusted. */
  program: 'archived',
  /** A note that a message was sent, so that the program doesn't count as idle before it starts on it. */
  'expected.json': 'archived',
  /** The state in which the program was last seen, and when that state began. */
  'seen.json': 'archived',
  /** How the program's last run ended. */
  'outcome.json': 'archived',
  /** The last occasion about which the user was notified. */
  notified: 'archived',
  /** What the service needs of the environment of the command that launched the agent. */
  'launcher.job': 'dropped',

  /** The environment with which a queued agent is to be launched. */
  'queue.job': 'dropped',

  /** The launcher makes this file when it starts on the `setup` commands. */
  'setup.began': 'dropped',
  /** The launcher makes this file when all of them have succeeded. */
  'setup.done': 'dropped',
  /** The script that records what setup changes in the worktree. */
  'record-setup.sh': 'archived',
  /** The worktree as it was before the run of setup that is under way. */
  'setup-before': 'archived',
  /** The worktree before and after each finished run of setup. */
  'setup-runs': 'archived',
  /** Copies of the agent's files that a repeated setup might overwrite. */
  shielded: 'archived',
} as const satisfies Record<string, AtKill>;

/** The files of one pane's job. Each is named `ROLE.KIND`, where the role is `agent`, `dev` or that of one `run`. */
const JOB_FILES = {
  /** The command and its environment. The launcher deletes this file as it reads it. */
  job: 'dropped',
  /** The job has begun to run `setup` commands. */
  setup: 'dropped',
  /** The command itself has been started. */
  started: 'archived',
  /** The command's exit code. */
  exit: 'dropped',
  /** The output of a `run`. */
  log: 'archived',
  /** All output has been written to the log. */
  flushed: 'archived',
  /** What the pane showed when the agent was stopped. */
  screen: 'archived',
  /** The last of the pane's output, written when the pane closes. */
  tail: 'archived',
  /** muster itself ended the program. */
  ended: 'archived',
} as const satisfies Record<string, AtKill>;

export type AgentFile = keyof typeof AGENT_FILES;

export type JobFileKind = keyof typeof JOB_FILES;

/** The role of each `muster run` starts with this. All of such a job's files are dropped. */
export const RUN_ROLE_PREFIX = 'run-';

export const agentFile = (agentDir: string, name: AgentFile) => path.join(agentDir, name);

/** Says whether a kill puts aside the entry of an agent's folder that has this name. */
export function isArchived(name: string): boolean {
  // A write that was cut short leaves a `.tmp` file, which may be one of those that hold an environment.
  if (name.startsWith(RUN_ROLE_PREFIX) || name.endsWith('.tmp')) return false;
  if (Object.hasOwn(AGENT_FILES, name)) return AGENT_FILES[name as AgentFile] === 'archived';
  return JOB_FILES[path.extname(name).slice(1) as JobFileKind] !== 'dropped';
}
