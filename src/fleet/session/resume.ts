import * as z from 'zod';
import { findExecutable } from '../../agents/program.ts';
import { MusterError, type Problem, toProblem } from '../../base/error.ts';
import { BUILTIN_WORD, selfCommand } from '../../base/self.ts';
import type { Config } from '../../config/load.ts';
import { type Agent, timestamp } from '../../state/record.ts';
import { updateState } from '../../state/store.ts';
import { closePanes } from '../../tmux/sessions.ts';
import { copyInto } from '../../worktree/copy.ts';
import { conversationOf } from '../agent/adapter-records.ts';
import { portAssigner } from '../agent/allocate.ts';
import { mapStatuses } from '../agent/concurrency.ts';
import { selectAgents } from '../agent/find.ts';
import { exchangeWith } from '../agent/in-sandbox.ts';
import { worktreeOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { names, parseInput } from '../input.ts';
import { logAction } from '../journal/journal.ts';
import { configReader } from '../project.ts';
import { withAgents } from '../recovery/lock-agents.ts';
import { perMachine } from '../remote-steps.ts';
import { chooseSandbox } from '../sandbox/grants.ts';
import { readAgentStatuses } from '../status/read-status.ts';
import { endAgentProcesses } from './end-processes.ts';
import { firstPromptOf, openAgentWindows, prepareWindows, wasPrompted } from './launch.ts';

export const resumeInput = z.object({ names, again: z.boolean().default(false) });

export type Resumed = {
  name: string;
  /** If this is false and there is no `problem`, the agent had neither stopped nor exited. */
  resumed: boolean;
  /** Whether the program was given its first prompt. */
  prompted: boolean;
  /** The id of the conversation that the program continued. */
  conversation: string | null;
  port: number | null;
  problem?: Problem;
};

/** Looks the agent's program up again, because an upgrade may have moved it since the agent was started. */
function locateProgram(ctx: Context, { name, program }: Agent): Agent['program'] {
  const own = program.command.indexOf(BUILTIN_WORD);
  if (own >= 0) return { ...program, command: [...selfCommand(ctx), ...program.command.slice(own)] };
  const [file, ...args] = program.command;
  const found = findExecutable(ctx, file) ?? findExecutable(ctx, file.replace(/.*\//, ''));
  if (found) return { ...program, command: [found, ...args] };
  throw new MusterError('failed', `Can't find ${name}'s program, ${file}.`, {
    hint: 'install it, then resume again',
  });
}

/** Patches an agent's record, and gives it the ports that config now calls for. */
export async function renewRecord(
  ctx: Context,
  agent: Agent,
  config: Config,
  patch: Partial<Agent>,
): Promise<Agent> {
  const renewed = await updateState(ctx.paths, async (state) => {
    const assign = await portAssigner(
      config,
      Object.values(state.agents).filter(({ id }) => id !== agent.id),
    );
    const record = { ...agent, ...patch, ...(await assign(agent)), updated_at: timestamp() };
    state.agents[agent.session] = record;
    return record;
  });
  if (agent.port && renewed.port && renewed.port !== agent.port)
    ctx.warn(`Port ${agent.port} is in use, so ${agent.name} now has ${renewed.port}.`);
  return renewed;
}

/**
 * `opening` is the prompt to start with. Without one, the agent's first prompt is given only if it never was before.
 */
async function resumeOneHere(
  ctx: Context,
  stopped: Agent,
  config: Config,
  opening?: string,
): Promise<Resumed> {
  const worktree = worktreeOf(ctx, stopped);
  // A dev server that outlived the program would hold the port.
  const oldPanes = await endAgentProcesses(ctx, [stopped]);
  const agent = await renewRecord(ctx, stopped, config, {
    program: locateProgram(ctx, stopped),
    prompted: wasPrompted(ctx, stopped),
    adopted: undefined,
    // What the user has since let in, or shut out, applies from now on.
    sandbox:
      stopped.sandbox &&
      (await chooseSandbox(ctx, config, { ...stopped, gitDir: stopped.git_dir }, { sandbox: true })),
  });
  await exchangeWith(ctx, agent);
  await copyInto(worktree);
  const conversation = conversationOf(ctx, agent);
  const prompt = opening ?? (agent.prompted ? '' : firstPromptOf(ctx, agent));
  // The new windows open before the old ones close, so that the session survives for anyone who is attached.
  await openAgentWindows(ctx, agent, prepareWindows(ctx, agent, config, prompt));
  await closePanes(
    ctx.env,
    oldPanes.map((pane) => pane.id),
  );
  return {
    name: agent.name,
    resumed: true,
    prompted: prompt !== '',
    conversation: conversation ?? null,
    port: agent.port ?? null,
  };
}

declare module '../context.ts' {
  interface Hosts {
    resume: typeof resumeOneHere;
  }
}

export const resumeOne = perMachine(resumeOneHere, (hosts) => hosts.resume);

/** Starts stopped and exited agents in their worktrees. The first prompt is not given twice unless asked. */
export async function resumeAgents(ctx: Context, input: z.input<typeof resumeInput>): Promise<Resumed[]> {
  const { names, again } = parseInput(resumeInput, input);
  const configOf = configReader(ctx);
  return withAgents(ctx, await selectAgents(ctx, names), async (agents) => {
    const results = await mapStatuses(
      await readAgentStatuses(ctx, agents),
      async ({ agent, status, silence }): Promise<Resumed> => {
        const untouched = {
          name: agent.name,
          resumed: false,
          prompted: false,
          conversation: null,
          port: agent.port ?? null,
        };
        if (silence) return { ...untouched, problem: silence };
        if (status !== 'stopped' && status !== 'exited') return untouched;
        try {
          return await resumeOne(
            ctx,
            agent,
            await configOf(agent),
            again ? firstPromptOf(ctx, agent) : undefined,
          );
        } catch (error) {
          return { ...untouched, problem: toProblem(error) };
        }
      },
    );
    logAction(
      ctx,
      'resume',
      agents.filter((_, n) => results[n]?.resumed),
    );
    return results;
  });
}
