/** What the built-in agent needs in a sandbox: muster's own code, its settings, and the key for its one model. */
import path from 'node:path';
import { readEvents } from '../../agents/events.ts';
import { BUILTIN, lastState } from '../../agents/programs/builtin.ts';
import { programFolder, type SandboxPlan } from '../../agents/sandboxed/plan.ts';
import { withProgramFile } from '../../agents/sandboxed/program-files.ts';
import type { Env } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { BUILTIN_WORD } from '../../base/self.ts';
import { givenSettingsFile, settingsToGive } from '../../coder/base/given-settings.ts';
import { findKey, KEY_VARIABLES } from '../../coder/base/keys.ts';
import { conversationFile, readLog } from '../../coder/conversations/store.ts';
import { parseModelId } from '../../coder/models/providers.ts';
import type { Config } from '../../config/load.ts';
import { routeTo } from '../../sandbox/tools.ts';
import { type Paths, resolvePaths } from '../../state/paths.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';

/** The data folder in which a built-in agent keeps its conversations. A sandboxed one has its own. */
export function coderPathsOf(ctx: Context, { id, sandbox }: Agent): Paths {
  if (!sandbox) return ctx.paths;
  return resolvePaths({ ...ctx.env, XDG_DATA_HOME: programFolder(ctx.paths.agent(id)) });
}

/** Reads one of a built-in agent's conversations, which a sandboxed one may have replaced with a link or a pipe. */
export function readConversationOf(ctx: Context, agent: Agent, id: string) {
  const conversation = withProgramFile(conversationFile(coderPathsOf(ctx, agent), id), readLog);
  if (conversation) return conversation;
  throw new MusterError('failed', `${agent.name}'s conversation ${id} is no plain file in its own folder.`);
}

/** The conversation that each sandboxed built-in agent last reported. Such an agent can't announce its socket. */
export function sandboxedConversations(ctx: Context, agents: readonly Agent[]) {
  return agents
    .filter(({ sandbox, program }) => sandbox && program.adapter === BUILTIN)
    .flatMap((agent) => {
      const state = lastState(readEvents(ctx.paths.agent(agent.id)));
      return state ? { id: state.conversation, socket: state.socket, agent } : [];
    });
}

/** The folder of the build that runs the agent, and the links that lead there. */
export function ownCode({ program: { command } }: Agent): string[] {
  const route = command.slice(1, command.indexOf(BUILTIN_WORD)).flatMap(routeTo);
  return [...route, ...route.slice(-1).map((script) => path.dirname(script))];
}

export function keyAndSettings(
  ctx: Context,
  agent: Agent,
  config: Config,
  env: Env,
): Omit<SandboxPlan, 'variables'> {
  // A sandboxed agent's model is settled when it is planned.
  const { provider } = parseModelId(agent.program.model ?? '');
  const file = givenSettingsFile(coderPathsOf(ctx, agent));
  return {
    env: { [KEY_VARIABLES[provider]]: findKey({ env, paths: ctx.paths, config }, provider) },
    copies: { [path.relative(programFolder(ctx.paths.agent(agent.id)), file)]: settingsToGive(config) },
  };
}
