/**
 * Prepares the sandbox of an agent's program. Of the agent's metadata folder it shows only some files. The program can
 * append to its reports but can't replace them, and the only folders that it can write are its own and its inbox.
 */
import fs from 'node:fs';
import path from 'node:path';
import { BUILTIN } from '../../agents/programs/builtin.ts';
import { findAdapter } from '../../agents/programs/index.ts';
import { programFolder, type SandboxPlan } from '../../agents/sandboxed/plan.ts';
import type { Confine, Env } from '../../base/env.ts';
import { lstatIfExists, makePrivateDir, writeAtomic } from '../../base/files.ts';
import type { Config } from '../../config/load.ts';
import { putFile, putLink } from '../../sandbox/agent-folder.ts';
import type { Mount } from '../../sandbox/bubblewrap.ts';
import { relinkHome } from '../../sandbox/home.ts';
import { filesOfProgram } from '../../sandbox/tools.ts';
import { SANDBOX_VARIABLE } from '../../sandbox/workspace.ts';
import type { AgentFile } from '../../state/agent-files.ts';
import type { Agent, StoredProgram } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { keyAndSettings, ownCode } from './builtin.ts';
import { sandboxOf } from './enter.ts';

/** The scripts of muster's that run inside. */
const SCRIPTS: AgentFile[] = ['hook.sh', 'record-setup.sh'];

export type ProgramSandbox = {
  program: StoredProgram;
  /** What to add to the program's environment. */
  env: Env;
  /** `added` names what the launch has put in the metadata folder and in the environment. */
  confine(added: { files: string[]; variables: string[] }): Confine | undefined;
};

function planFor(ctx: Context, agent: Agent, config: Config, env: Env): SandboxPlan {
  const { adapter, command } = agent.program;
  const folder = programFolder(ctx.paths.agent(agent.id));
  const request = { folder, checkout: agent.checkout, env, own: command.slice(1) };
  const plan = findAdapter(adapter)?.inSandbox(request) ?? { variables: [] };
  return adapter === BUILTIN ? { ...plan, ...keyAndSettings(ctx, agent, config, env) } : plan;
}

/** Fills the program's folder, and returns the mounts that show it and what it links to. */
function furnish(folder: string, { copies = {}, readable = {} }: SandboxPlan): Mount[] {
  makePrivateDir(folder);
  for (const [name, content] of Object.entries(copies)) if (content) putFile(folder, name, content);
  const links = Object.entries(readable).filter(([, target]) => fs.existsSync(target));
  for (const [name, target] of links) putLink(folder, name, target);
  const targets = links.map(([, at]): Mount => ({ kind: 'readable', at, isOptional: true }));
  return [{ kind: 'writable', at: folder }, ...targets];
}

/**
 * The login is mounted, because a program would replace a link when it saves. Every sandbox that can write the folder
 * has this mount, so none can put a link in its place. A copy is kept where a kill deletes it.
 */
function mountLogin(ctx: Context, agent: Agent, folder: string, { login }: SandboxPlan): Mount[] {
  if (!login || !('file' in login ? fs.existsSync(login.file) : login.content)) return [];
  putFile(folder, login.name, '');
  const at = path.join(folder, login.name);
  if ('file' in login) return [{ kind: 'writable', at, source: login.file }];
  const source = path.join(ctx.paths.sandbox(agent.id), 'login');
  writeAtomic(source, login.content ?? '');
  return [{ kind: 'readable', at, source }];
}

function mountSystemSettings(ctx: Context, agent: Agent, { systemSettings }: SandboxPlan): Mount[] {
  if (!systemSettings || lstatIfExists(path.dirname(systemSettings.file))) return [];
  const source = path.join(ctx.paths.sandbox(agent.id), 'system-settings');
  writeAtomic(source, systemSettings.content);
  return [{ kind: 'readable', at: systemSettings.file, source }];
}

/** Returns undefined for an agent with no sandbox. Call this only while none of the agent's processes runs. */
export function prepareSandbox(
  ctx: Context,
  agent: Agent,
  config: Config,
  env: Env,
): ProgramSandbox | undefined {
  if (!agent.sandbox) return undefined;
  const dir = ctx.paths.agent(agent.id);
  const folder = programFolder(dir);
  const plan = planFor(ctx, agent, config, env);
  relinkHome(ctx.paths, agent.id, agent.sandbox, plan.inHome ?? {});
  const ownMounts = [...furnish(folder, plan), ...mountLogin(ctx, agent, folder, plan)];
  const systemSettings = mountSystemSettings(ctx, agent, plan);
  const reports = ['events', ...(plan.reports ?? [])];
  for (const name of reports) fs.appendFileSync(path.join(dir, name), '', { mode: 0o600 });
  const inbox = plan.inbox ? [plan.inbox] : [];
  for (const name of inbox) makePrivateDir(path.join(dir, name));

  const { command, adapter } = agent.program;
  const show = (kind: 'readable' | 'writable', names: string[]) =>
    names.map((name) => ({ kind, at: path.join(dir, name), isOptional: true }));
  return {
    program: { ...agent.program, command: [...command, ...(plan.args ?? [])] },
    env: { ...plan.env, [SANDBOX_VARIABLE]: '1' },
    confine: ({ files, variables }) =>
      sandboxOf(ctx, agent, {
        systemSettings,
        tools: [
          ...filesOfProgram(ctx.paths.home, command[0]),
          ...(adapter === BUILTIN ? ownCode(agent) : []),
        ],
        mounts: [
          ...ownMounts,
          ...show('readable', [...SCRIPTS, ...files]),
          // The launcher moves the shielded files back from inside, since links in the worktree could lead anywhere.
          ...show('writable', [...reports, ...inbox, 'shielded']),
        ],
        variables: [
          ...plan.variables,
          ...variables,
          ...Object.keys({ ...plan.env, ...config.agents[agent.model]?.env }),
        ],
      }),
  };
}
