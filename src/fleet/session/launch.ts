/**
 * This folder manages an agent's tmux session and its processes: launching, stopping, resuming, running a command,
 * and reading output. This file prepares the windows for the program and the dev server, in each of which
 * agents/launcher.sh runs a job.
 */

import fs from 'node:fs';
import path from 'node:path';
import { appendEvent, HOOK_VARIABLE, installHook } from '../../agents/events.ts';
import { prepareJob, readJobProgress, setupMarker } from '../../agents/job.ts';
import { findExecutable, planLaunch } from '../../agents/program.ts';
import { noteLaunch } from '../../agents/stored-ending.ts';
import { expectNothing, expectTurn, wasLastSeenAskingForTrust } from '../../agents/turn.ts';
import { lacksFlag } from '../../agents/versions.ts';
import { makePrivateDir, writeAtomic } from '../../base/files.ts';
import type { Config } from '../../config/load.ts';
import { readForkNote } from '../../state/fork-note.ts';
import { requireWholePrompt } from '../../state/long-prompts.ts';
import type { Agent } from '../../state/record.ts';
import { listPanes } from '../../tmux/panes.ts';
import { openSession, openWindows, type Window } from '../../tmux/sessions.ts';
import { installSetupRecorder } from '../../worktree/content/setup-record.ts';
import { shieldFromSetup } from '../../worktree/kept/shield.ts';
import { conversationOf } from '../agent/adapter-records.ts';
import { panesOf, slotOf, worktreeOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { sandboxOf } from '../sandbox/enter.ts';
import { prepareSandbox } from '../sandbox/program.ts';
import { noteLauncher } from '../service/launcher.ts';
import { lastOutputFile } from '../status/outcome.ts';
import { environmentOf, portVariables, promptFileOf } from '../workspace/environment.ts';

/**
 * The arguments with which the launcher runs `devCommand`, or the command of `muster run`. Uzi typed both into an
 * interactive shell, so people write them with such words as `source`, which /bin/sh may lack.
 */
export function shellCommand({ env }: Context, command: string): string[] {
  const bash = findExecutable({ cwd: '/', env }, 'bash');
  // Without --norc, bash reads ~/.bashrc when it seems to have been started over SSH.
  return bash ? [bash, '--norc', '-c', command] : ['/bin/sh', '-c', command];
}

/** Replaces `$PORT` and `$PORT_NAME` in the command's text, as Uzi does, so they work inside single quotes too. */
function withPorts(command: string, agent: Agent): string {
  const ports = portVariables(agent);
  return command.replace(
    /(?<!\\)\$(?:(PORT\w*)|\{(PORT\w*)\})/g,
    (whole, bare, braced) => ports[bare ?? braced] ?? whole,
  );
}

/** What the agent's program is told first: its prompt, or for a fork, how to go on from what it inherited. */
export const firstPromptOf = (ctx: Context, agent: Agent) =>
  readForkNote(ctx.paths, agent.id)?.opening ?? requireWholePrompt(ctx.paths, agent);

/** Whether the agent's program has been given its first prompt, which a later launch then must not repeat. */
export function wasPrompted(ctx: Context, agent: Agent): boolean {
  const slot = slotOf(ctx, agent);
  if (agent.prompted || readJobProgress(slot).startedAt === undefined) return agent.prompted === true;
  // A program takes its prompt only after its trust dialog.
  return !wasLastSeenAskingForTrust(slot.dir) || conversationOf(ctx, agent) !== undefined;
}

/** Adds windows to the agent's session, which is opened if it has none. */
export async function openAgentWindows(
  ctx: Context,
  agent: Agent,
  windows: [Window, ...Window[]],
): Promise<void> {
  const panes = await listPanes(ctx.env);
  // All that is left of the session may be a pane that the user added.
  const pane = panesOf(panes, agent)[0] ?? panes.find(({ session }) => session === agent.session);
  await (pane ? openWindows(ctx.env, pane.sessionId, windows) : openSession(ctx.env, agent.session, windows));
}

/**
 * Writes the jobs of the agent's program and dev server, and returns the windows that will run them. If `prompt` is
 * empty, the program starts without one.
 */
export function prepareWindows(
  ctx: Context,
  agent: Agent,
  config: Config,
  prompt: string,
): [Window, ...Window[]] {
  const slot = slotOf(ctx, agent);
  const promptFile = promptFileOf(ctx, agent);
  makePrivateDir(slot.dir);
  writeAtomic(promptFile, prompt);
  noteLauncher(ctx, agent, config);

  const cwd = agent.worktree_path;
  const env = { ...environmentOf(ctx, agent), ...(agent.prompted && { MUSTER_RESUMED: '1' }) };
  const isSetUp = agent.keeps_worktree || fs.existsSync(setupMarker(slot.dir));
  const setup = config.setup?.length && !isSetUp ? config.setup : undefined;
  const programEnv = { ...env, ...config.agents[agent.model]?.env };
  const sandbox = prepareSandbox(ctx, agent, config, programEnv);
  const launch = {
    prompt,
    promptFile,
    dir: slot.dir,
    worktree: cwd,
    env: { ...programEnv, ...sandbox?.env },
  };
  const conversation = conversationOf(ctx, agent);
  const fork = conversation === undefined ? readForkNote(ctx.paths, agent.id)?.conversation : undefined;
  // The program is asked in the user's checkout, since in the worktree a version manager would obey the agent's files.
  const isRefused = (flag: string) =>
    lacksFlag({ cwd: agent.checkout, env: programEnv }, agent.program, flag);
  const plan = planLaunch(sandbox?.program ?? agent.program, {
    ...launch,
    conversation,
    fork,
    lacksFlag: isRefused,
  });
  for (const [name, content] of Object.entries(plan.files ?? {}))
    writeAtomic(path.join(slot.dir, name), content);
  const hook = agent.program.adapter ? { [HOOK_VARIABLE]: installHook(slot.dir) } : {};
  if (agent.program.adapter) appendEvent(slot.dir, 'launch', plan.notes ?? {});
  expectNothing(slot.dir);
  noteLaunch(slot.dir, prompt !== '');
  if (agent.program.adapter && prompt !== '') expectTurn(slot.dir, undefined);
  if (setup) {
    installSetupRecorder(slot.dir);
    shieldFromSetup(worktreeOf(ctx, agent), slot.dir);
  }
  const program = prepareJob(slot, {
    argv: plan.argv,
    stdin: plan.stdin,
    cwd,
    setup,
    base: agent.base_commit,
    env: { ...launch.env, ...hook, ...plan.env },
    confine: sandbox?.confine({
      files: Object.keys(plan.files ?? {}),
      variables: Object.keys({ ...hook, ...plan.env }),
    }),
  });
  program.owner = agent.name;
  if (agent.program.patterns) {
    program.tailFile = lastOutputFile(ctx, agent);
    // The file is replaced and not emptied, since the last launch's pane may still write to the old one.
    writeAtomic(program.tailFile, '');
  }
  if (!config.devCommand || agent.port === undefined) return [program];
  const dev = {
    argv: shellCommand(ctx, withPorts(config.devCommand, agent)),
    cwd,
    env,
    confine: sandboxOf(ctx, agent),
    setup: setup && ('await' as const),
  };
  return [program, prepareJob(slotOf(ctx, agent, 'dev'), dev)];
}
