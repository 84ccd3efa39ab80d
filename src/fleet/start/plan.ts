import path from 'node:path';
import * as z from 'zod';
import { checkName } from '../../agents/names.ts';
import { checkPromptFits, findExecutable, type Program, resolveProgram } from '../../agents/program.ts';
import { MusterError } from '../../base/error.ts';
import { uniqueId } from '../../base/files.ts';
import { selfCommand } from '../../base/self.ts';
import { listed } from '../../base/words.ts';
import { checkAgentCount, expandAgents } from '../../config/agents-spec.ts';
import type { Config } from '../../config/load.ts';
import { findCopies, findCopiesAndHooks } from '../../worktree/copy.ts';
import { checkBranchTemplate } from '../agent/name-templates.ts';
import type { Context } from '../context.ts';
import { checkText } from '../input.ts';
import type { Project } from '../project.ts';
import { openProject, readConfig } from '../project.ts';
import type { Base } from './base-commit.ts';
import { chooseBase } from './base-commit.ts';
import { checkModel, defaultAgents } from './default-program.ts';
import type { BatchPlan, StartPlan } from './reserve.ts';
import { heldTo, type Lead, refuseWorker } from './worker-limits.ts';

const choices = {
  agents: z.string().optional(),
  name: z.string().optional(),
  model: z.string().trim().min(1).optional(),
  base: z.string().optional(),
};

/** `where` names the task in a message, such as "backlog.md, line 4". */
const taskSchema = z.object({
  prompt: z.string(),
  ...choices,
  closes: z
    .string()
    .regex(/^([\w.-]+\/[\w.-]+)?#\d+$/)
    .optional(),
  where: z.string().optional(),
});

export type Task = z.infer<typeof taskSchema>;

/** `prompt` starts one batch, and `tasks` one batch each. A task's own choices override the command's. */
export const startInput = z.object({
  prompt: z.string().default(''),
  tasks: z.array(taskSchema).min(1).optional(),
  ...choices,
  host: z.string().optional(),
  config: z.string().optional(),
  branch: z.string().optional(),
  dirty: z.boolean().default(false),
  maxRunning: z.int().min(1).optional(),
});

type Input = z.infer<typeof startInput>;

/**
 * Returns a function that checks one task and plans its batch. Tasks that name the same base share one lookup of it.
 */
function batchPlanner(ctx: Context, project: Project, config: Config, input: Input, lead: Lead | undefined) {
  const bases = new Map<string | undefined, Base>();
  return async (task: Task): Promise<BatchPlan> => {
    const { prompt, agents = input.agents, model = input.model, base: revision = input.base } = task;
    checkText(prompt, 'prompt');
    const name = task.name === undefined ? undefined : checkName(task.name);
    const wanted = expandAgents(agents, defaultAgents(ctx, config, input.host));
    const base = bases.get(revision) ?? (await chooseBase(ctx, project, { ...input, base: revision }));
    bases.set(revision, base);

    // A program's relative path is taken from the checkout if config gave it, and from the current folder if the
    // command line did.
    const cwd = agents === undefined ? project.checkout : ctx.cwd;
    const lookup = {
      cwd,
      env: ctx.env,
      self: selfCommand(ctx),
      configured: config.agents,
      checkout: project.checkout,
      model,
    };
    async function findProgram(program: string): Promise<Program> {
      // A remote agent's program is looked up on its host.
      if (input.host !== undefined) return { name: program, env: {}, stored: { command: [program], model } };
      const resolved = resolveProgram(program, lookup);
      const held = lead ? heldTo(lead, resolved, config) : resolved;
      checkPromptFits(held, prompt);
      await checkModel(ctx, config, held, agents === undefined);
      return held;
    }
    const programs: Program[] = [];
    for (const each of new Set(wanted)) programs.push(await findProgram(each));
    const members = wanted.flatMap((each) => programs.filter((program) => program.name === each));
    return {
      prompt,
      base,
      name,
      closes: task.closes,
      members: members.map((program) => ({ id: uniqueId(), program })),
    };
  };
}

/** Checks everything that can be checked before anything is made. */
export async function planStart(ctx: Context, input: Input, lead?: Lead): Promise<StartPlan> {
  if (input.tasks && (input.prompt !== '' || input.name !== undefined)) {
    throw new MusterError('usage', '--tasks goes with neither a prompt nor --name.', {
      hint: 'a YAML task file can name each task',
    });
  }
  const tasks = input.tasks ?? [{ prompt: input.prompt, name: input.name }];
  const project = await openProject(ctx);
  refuseWorker(ctx, project);
  const configFile = input.config === undefined ? undefined : path.resolve(ctx.cwd, input.config);
  const config = await readConfig(ctx, project.checkout, configFile);
  const planBatch = batchPlanner(ctx, project, config, input, lead);
  const batches: BatchPlan[] = [];
  let total = 0;
  for (const task of tasks) {
    const batch = await planBatch(task).catch((error) => {
      throw task.where && error instanceof MusterError
        ? new MusterError(error.kind, `${task.where}: ${error.message}`, error.details)
        : error;
    });
    batches.push(batch);
    total += batch.members.length;
    checkAgentCount(Math.max(total, tasks.length));
  }
  if (input.branch !== undefined && total > 1) {
    throw new MusterError('usage', 'Only one agent can continue a branch.', {
      hint: `to start several from it: --base ${input.branch}`,
    });
  }
  await checkBranchTemplate(project, config.branchName);
  const plan = { project, config, configFile, batches, lead };
  // Git hooks are not copied to a host. They run on this machine, when the remote agent's work lands.
  const find = input.host === undefined ? findCopiesAndHooks : findCopies;
  const copied = await find({ ...project, cwd: project.checkout }, config.copy, ctx.warn);
  if (input.host !== undefined) {
    const flag = (input.branch && '--branch') || (input.maxRunning && '--max-running');
    if (flag)
      throw new MusterError('usage', `${flag} doesn't go with --host.`, { hint: `leave out ${flag}` });
    const host = await (await ctx.hosts()).resolveHost(ctx, input.host, config);
    if (copied.length > 0) ctx.warn(`Ignored files are not sent to ${host.name}: ${listed(copied, 3)}.`);
    return { ...plan, copied: [], maxRunning: undefined, host };
  }
  if (!findExecutable(ctx, 'tmux')) {
    throw new MusterError('failed', 'tmux is not installed, or not on PATH.', {
      hint: 'install tmux 3.2 or later',
    });
  }
  return { ...plan, copied, maxRunning: input.maxRunning ?? config.maxRunning };
}
