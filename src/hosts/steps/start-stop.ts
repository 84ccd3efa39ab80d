/** Starting and stopping an agent on a host. */

import * as z from 'zod';
import { checkPromptFits, resolveProgram } from '../../agents/program.ts';
import { forgetEnding } from '../../agents/stored-ending.ts';
import { MusterError } from '../../base/error.ts';
import { writeAtomic } from '../../base/files.ts';
import type { Config } from '../../config/load.ts';
import { metadataFile } from '../../fleet/agent/locations.ts';
import type { Context, Hosts } from '../../fleet/context.ts';
import { readSafeConfig } from '../../fleet/project.ts';
import { reread } from '../../fleet/recovery/lock-agents.ts';
import { defineStep, nothing } from '../../fleet/remote-steps.ts';
import { ensureService } from '../../fleet/service/ensure.ts';
import { forgetLaunchersSecrets, noteLauncher } from '../../fleet/service/launcher.ts';
import { renewRecord, resumeOne } from '../../fleet/session/resume.ts';
import { stopHere } from '../../fleet/session/stop.ts';
import { checkModel } from '../../fleet/start/default-program.ts';
import { wholePrompt } from '../../state/long-prompts.ts';
import { type Agent, agentSchema, portsOf } from '../../state/record.ts';
import { patchAgents } from '../../state/store.ts';
import { keepAccess } from '../machines/access.ts';
import { isSilent, NoAnswerError, unlessGone } from '../machines/machine.ts';
import { defineConfiguredStep } from './agent-step.ts';
import { createRemoteWorktree, withRemoteWorktree } from './create-worktree.ts';
import { isForwarded } from './forward-ports.ts';

const findProgramOnHost = defineConfiguredStep({
  name: 'find-program',
  input: nothing,
  output: agentSchema.shape.program,
  async run(ctx, agent, _, config) {
    const { worktree_path: cwd, program: wanted } = agent;
    const program = resolveProgram(agent.model, {
      ...ctx,
      cwd,
      checkout: cwd,
      configured: config.agents,
      model: wanted.model,
    });
    checkPromptFits(program, wholePrompt(ctx, agent));
    // The built-in agent reads its config itself. Its keys and its autonomy are the host's own.
    const config_file = metadataFile(ctx, agent, 'muster.yaml');
    writeAtomic(config_file, JSON.stringify({ model: config.model, budget: config.budget }));
    await checkModel(ctx, await readSafeConfig(ctx, agent.checkout, config_file), program, false);
    await patchAgents(ctx.paths, [agent], { program: program.stored, config_file });
    return program.stored;
  },
});

const launchOnHost = defineConfiguredStep({
  name: 'launch',
  /** `offset` is the position of the agent's local port in this machine's port range. */
  input: z.object({ opening: z.string().optional(), offset: z.int() }),
  output: z.object({ prompted: z.boolean(), conversation: z.string().nullable() }),
  run(ctx, agent, { opening, offset }, config) {
    // Each agent starts from its own offset, because pods can't see each other's ports but may share the
    // node's network.
    const { from, to } = config.portRange;
    const port = agent.port ?? from + (Math.abs(offset) % (to - from + 1));
    return resumeOne({ ...ctx, warn() {} }, { ...agent, port }, config, opening);
  },
});

const stopOnHost = defineStep({
  name: 'stop',
  input: nothing,
  output: nothing,
  run: (ctx, agent) => stopHere(ctx, [agent]),
});

export const LIFECYCLE_STEPS = [findProgramOnHost, launchOnHost, stopOnHost];

/** As for a local agent, a port that another program has taken is replaced. */
async function renewPorts(ctx: Context, agent: Agent, config: Config): Promise<Agent> {
  const [first] = portsOf(agent);
  if (first && (await isForwarded(ctx, first))) return agent;
  // The record is read again, because creating the worktree anew may have changed it.
  return renewRecord(ctx, reread(ctx, [agent])[0] ?? agent, config, {});
}

async function launch(ctx: Context, agent: Agent, config: Config, opening?: string) {
  const launched = await launchOnHost(
    ctx,
    agent,
    { opening, offset: (agent.port ?? 0) - config.portRange.from },
    config,
  );
  // The ending that was fetched with the last snapshot may no longer be the last.
  forgetEnding(ctx.paths.agent(agent.id));
  await patchAgents(ctx.paths, [agent], { prompted: true });
  keepAccess(ctx, agent.id);
  noteLauncher(ctx, agent, config);
  ensureService(ctx);
  return launched;
}

async function findProgram(ctx: Context, agent: Agent, config: Config): Promise<void> {
  const program = await findProgramOnHost(ctx, agent, undefined, config).catch((error) => {
    if (error instanceof NoAnswerError || !(error instanceof MusterError)) throw error;
    throw new MusterError(error.kind, `On ${agent.host?.name}: ${error.message}`, error.details);
  });
  await patchAgents(ctx.paths, [agent], { program });
}

export const lifecycle = {
  async start(ctx, agent, config) {
    await createRemoteWorktree(ctx, agent);
    await findProgram(ctx, agent, config);
    ctx.signal.throwIfAborted();
    // Once the host is asked, the program may be running, so only the host's own refusal rolls the start
    // back.
    await launch({ ...ctx, signal: new AbortController().signal }, agent, config).catch((error) => {
      if (!isSilent(error)) throw error;
      ctx.warn(`It isn't known whether ${agent.name} started, so it is kept. ${error.message}`);
    });
  },

  resume: (ctx, agent, config, opening) =>
    withRemoteWorktree(ctx, agent, async () => {
      const renewed = await renewPorts(ctx, agent, config);
      // An image or an upgrade may have moved the program, and a start may have died before finding it.
      await findProgram(ctx, renewed, config);
      const launched = await launch(ctx, renewed, config, opening);
      return { name: agent.name, resumed: true, port: renewed.port ?? null, ...launched };
    }),

  async stop(ctx, agent) {
    await stopOnHost(ctx, agent).catch(unlessGone);
    forgetLaunchersSecrets(ctx, agent);
  },
} satisfies Partial<Hosts>;
