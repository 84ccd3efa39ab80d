/** Starting and stopping an agent on a host. */

import * as z from 'zod';
import { checkPromptFits, resolveProgram } from '../../agents/program.ts';
import { MusterError } from '../../base/error.ts';
import { writeAtomic } from '../../base/files.ts';
import type { Config } from '../../config/load.ts';
import { metadataFile } from '../../fleet/agent/locations.ts';
import type { Context } from '../../fleet/context.ts';
import { readSafeConfig } from '../../fleet/project.ts';
import { reread } from '../../fleet/recovery/lock-agents.ts';
import type { Elsewhere } from '../../fleet/remote-steps.ts';
import { renewRecord, resumeOne } from '../../fleet/session/resume.ts';
import { stopHere } from '../../fleet/session/stop.ts';
import { checkModel } from '../../fleet/start/default-program.ts';
import { type Agent, agentSchema, portsOf } from '../../state/record.ts';
import { patchAgents } from '../../state/store.ts';
import { AbsentError, isSilent, unlessGone } from '../machines/machine.ts';
import { startKeeper } from '../transport/start-keeper.ts';
import { place, whenPlaced } from './create-worktree.ts';
import { isForwarded } from './forward-ports.ts';
import { configuredStep, done, nothing, twinStep } from './remote-record.ts';

const FIND_PROGRAM = configuredStep({
  name: 'find-program',
  input: nothing,
  output: agentSchema.shape.program,
  async run(ctx, twin, _, config) {
    const { worktree_path: cwd, program: wanted } = twin;
    const program = resolveProgram(twin.model, {
      ...ctx,
      cwd,
      checkout: cwd,
      configured: config.agents,
      model: wanted.model,
    });
    checkPromptFits(program, twin.prompt);
    // The built-in agent reads its config itself. Its keys and its autonomy are the host's own.
    const config_file = metadataFile(ctx, twin, 'muster.yaml');
    writeAtomic(config_file, JSON.stringify({ model: config.model, budget: config.budget }));
    await checkModel(ctx, await readSafeConfig(ctx, twin.checkout, config_file), program, false);
    await patchAgents(ctx.paths, [twin], { program: program.stored, config_file });
    return program.stored;
  },
});

const LAUNCH = configuredStep({
  name: 'launch',
  /** `offset` is where its port here lies in this machine's range. */
  input: z.object({ opening: z.string().optional(), offset: z.int() }),
  output: z.object({ prompted: z.boolean(), conversation: z.string().nullable() }),
  run(ctx, twin, { opening, offset }, config) {
    // Pods can't see each other's ports, and may still share the node's network.
    const { from, to } = config.portRange;
    const port = twin.port ?? from + (Math.abs(offset) % (to - from + 1));
    return resumeOne({ ...ctx, warn() {} }, { ...twin, port }, config, opening);
  },
});

const STOP = twinStep({
  name: 'stop',
  input: nothing,
  output: nothing,
  run: (ctx, twin) => done(stopHere(ctx, [twin])),
});

export const LIFECYCLE_STEPS = [FIND_PROGRAM, LAUNCH, STOP];

/** As for a local agent, a port that another program has taken is replaced. */
async function renewPorts(ctx: Context, agent: Agent, config: Config): Promise<Agent> {
  const [first] = portsOf(agent);
  if (first && (await isForwarded(ctx, first))) return agent;
  // Placing it may have changed its record.
  return renewRecord(ctx, reread(ctx, [agent])[0] ?? agent, config, {});
}

async function launch(ctx: Context, agent: Agent, config: Config, opening?: string) {
  const launched = await LAUNCH.ask(
    ctx,
    agent,
    { opening, offset: (agent.port ?? 0) - config.portRange.from },
    config,
  );
  await patchAgents(ctx.paths, [agent], { prompted: true });
  startKeeper(ctx);
  return launched;
}

async function findProgram(ctx: Context, agent: Agent, config: Config): Promise<void> {
  const program = await FIND_PROGRAM.ask(ctx, agent, null, config).catch((error) => {
    if (error instanceof AbsentError || !(error instanceof MusterError)) throw error;
    throw new MusterError(error.kind, `On ${agent.host?.name}: ${error.message}`, error.details);
  });
  await patchAgents(ctx.paths, [agent], { program });
}

export const lifecycle = {
  async start(ctx, agent, config) {
    await place(ctx, agent);
    await findProgram(ctx, agent, config);
    ctx.signal.throwIfAborted();
    // Once asked, it may be running, so nothing but the host's own refusal takes it apart again.
    await launch({ ...ctx, signal: new AbortController().signal }, agent, config).catch((error) => {
      if (!isSilent(error)) throw error;
      ctx.warn(`It isn't known whether ${agent.name} started, so it is kept. ${error.message}`);
    });
  },

  resume: (ctx, agent, config, opening) =>
    whenPlaced(ctx, agent, async () => {
      const renewed = await renewPorts(ctx, agent, config);
      // An image or an upgrade may have moved the program, and a start may have died before finding it.
      await findProgram(ctx, renewed, config);
      const launched = await launch(ctx, renewed, config, opening);
      return { name: agent.name, resumed: true, port: renewed.port ?? null, ...launched };
    }),

  async stop(ctx, agent) {
    await STOP.ask(ctx, agent, null).catch(unlessGone);
  },
} satisfies Partial<Elsewhere>;
