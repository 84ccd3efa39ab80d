/** The one rule for the environment in which a user's command or an agent's program runs. */
import { OWNER_VARIABLE, TERMINAL_VARIABLE } from '../../agents/owned-processes.ts';
import { type Env, omitEnv } from '../../base/env.ts';
import type { Agent } from '../../state/record.ts';
import { metadataFile } from '../agent/locations.ts';
import type { Context } from '../context.ts';

/** What a command is told about its workspace. A spare has no name and no ports, and only an agent has a prompt. */
type Identity = Pick<Agent, 'port' | 'ports'> & {
  /** The mark by which the workspace's processes are found and ended. */
  owner: string | undefined;
  folder: string;
  checkout: string;
  name?: string;
  promptFile?: string;
};

/** These variables describe the caller's own launch, folder or terminal, so they would be wrong in a workspace. */
const CALLERS_OWN = ['MUSTER_HOOK', 'MUSTER_RESUMED', 'PWD', TERMINAL_VARIABLE];

export function portVariables({ port, ports = {} }: Pick<Agent, 'port' | 'ports'>): Record<string, string> {
  const named = Object.entries(ports).map(([name, number]) => [`PORT_${name.toUpperCase()}`, String(number)]);
  return Object.fromEntries(port === undefined ? named : [['PORT', String(port)], ...named]);
}

/** The caller's environment, with all that it says of another workspace replaced by what is true of this one. */
export function workspaceEnvironment(ctx: Context, identity: Identity): Env {
  // A PORT that the user set is passed on. When muster is run from inside a workspace, the ports are that one's.
  const isCalledFromWorkspace = Boolean(ctx.env[OWNER_VARIABLE] || ctx.env.MUSTER_WORKTREE);
  const isCallersOwn = (name: string) =>
    CALLERS_OWN.includes(name) || (isCalledFromWorkspace && /^PORT(_|$)/.test(name));
  return {
    ...omitEnv(ctx.env, isCallersOwn),
    [OWNER_VARIABLE]: identity.owner,
    MUSTER_AGENT: identity.name,
    MUSTER_WORKTREE: identity.folder,
    MUSTER_CHECKOUT: identity.checkout,
    MUSTER_PROMPT_FILE: identity.promptFile,
    ...portVariables(identity),
  };
}

export const promptFileOf = (ctx: Context, agent: Agent) => metadataFile(ctx, agent, 'prompt');

/** The environment of an agent's program, and of every command that runs in its worktree. */
export function environmentOf(ctx: Context, agent: Agent): Env {
  return workspaceEnvironment(ctx, {
    owner: agent.id,
    name: agent.name,
    folder: agent.worktree_path,
    checkout: agent.checkout,
    promptFile: promptFileOf(ctx, agent),
    port: agent.port,
    ports: agent.ports,
  });
}
