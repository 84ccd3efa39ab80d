import path from 'node:path';
import * as z from 'zod';
import { checkName } from '../../agents/names.ts';
import { checkPromptFits, findExecutable, type Program, resolveProgram } from '../../agents/program.ts';
import { MusterError } from '../../base/error.ts';
import { uniqueId } from '../../base/files.ts';
import { selfCommand } from '../../base/self.ts';
import { listed } from '../../base/text/words.ts';
import { checkAgentCount, expandAgents } from '../../config/agents-spec.ts';
import type { Config } from '../../config/load.ts';
import type { Agent } from '../../state/record.ts';
import { findCopies, findCopiesAndHooks } from '../../worktree/copy.ts';
import { checkBranchTemplate } from '../agent/name-templates.ts';
import type { Context } from '../context.ts';
import { checkText } from '../input.ts';
import type { Project } from '../project.ts';
import { openProject, readConfig } from '../project.ts';
import { chooseSandbox } from '../sandbox/grants.ts';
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
  message: z.string().optional(),
  where: z.string().optional(),
});

export type Task = z.infer<typeof taskSchema>;

/** `prompt` starts one batch, and `tasks` one batch each. A task's own choices override the command's. */
export const startInput = z.object({
  prompt: z.string().default(''),
  /** The agents get no prompt, and wait for the user. */
  noPrompt: z.boolean().default(false),
  tasks: z.array(taskSchema).min(1).optional(),
  ...choices,
  host: z.string().optional(),
  config: z.string().optional(),
  branch: z.string().optional(),
  pr: z.string().optional(),
  dirty: z.boolean().default(false),
  maxRunning: z.int().min(1).optional(),
  /** The default is what config says. */
  sandbox: z.boolean().optional(),
});

type Input = z.infer<typeof startInput>;

/** What a use case has settled by itself, where `prompt` would go by its input. */
type Settled = {
  /** The conversation whose workers the agents are. */
  lead?: Lead | undefined;
  base?: Base;
  /** The agent whose program and model to use, unless the input names programs. */
  like?: Agent;
};

/**
 * Returns a function that checks one task and plans its batch. Tasks that name the same base share one lookup of it.
 */
function batchPlanner(ctx: Context, project: Project, config: Config, input: Input, settled: Settled) {
  const { lead } = settled;
  const bases = new Map<string | undefined, Base>();
  return async (task: Task): Promise<BatchPlan> => {
    const { agents = input.agents, base: revision = input.base } = task;
    const like = agents === undefined ? settled.like : undefined;
    const model = task.model ?? input.model ?? like?.program.model;
    if (!input.noPrompt) checkText(task.prompt, 'prompt');
    const name = task.name === undefined ? undefined : checkName(task.name);
    const wanted = like ? [like.model] : expandAgents(agents, defaultAgents(ctx, config, input.host));
    const base =
      settled.base ?? bases.get(revision) ?? (await chooseBase(ctx, project, { ...input, base: revision }));
    bases.set(revision, base);
    const prompt =
      task.prompt && base.pull
        ? `${task.prompt}\n\nThis branch is the pull request ${base.pull.url}`
        : task.prompt;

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
      const settledModel = await checkModel(ctx, config, held, agents === undefined);
      if (!input.sandbox) return held;
      // A sandboxed built-in agent gets only its model's key, so it can't choose the model by the keys that it finds.
      return { ...held, stored: { ...held.stored, model: settledModel ?? held.stored.model } };
    }
    const programs: Program[] = [];
    for (const each of new Set(wanted)) programs.push(await findProgram(each));
    const members = wanted.flatMap((each) => programs.filter((program) => program.name === each));
    return {
      prompt,
      base,
      name,
      closes: task.closes,
      message: task.message,
      members: members.map((program) => ({ id: uniqueId(), program })),
    };
  };
}

function refuseForHost({ branch, pr, maxRunning }: Input): void {
  const flag = (branch && '--branch') || (pr && '--pr') || (maxRunning && '--max-running');
  if (flag) throw new MusterError('usage', `${flag} doesn't go with --host.`, { hint: `leave out ${flag}` });
}

/** Whether an agent is to start from a sandboxed agent's branch or worktree, whose code its setup would then run. */
function startsFromSandboxedWork({ agents, cwd }: Project, { base, branch, tasks = [] }: Input): boolean {
  const revisions = [base, branch, ...tasks.map((task) => task.base)];
  const branches = revisions.map((revision) => revision?.replace(/^refs\/heads\/|[~^@].*$/g, ''));
  return agents.some(
    ({ sandbox, branch_name, worktree_path }) =>
      sandbox && (worktree_path === cwd || branches.includes(branch_name)),
  );
}

/** Checks everything that can be checked before anything is made. */
export async function planStart(ctx: Context, input: Input, settled: Settled = {}): Promise<StartPlan> {
  const { lead } = settled;
  if (input.noPrompt && (input.prompt !== '' || input.tasks))
    throw new MusterError('usage', 'There is both a task and --no-prompt.', { hint: 'give one of them' });
  if (input.host !== undefined) refuseForHost(input);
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
  const wanted = input.sandbox ?? (startsFromSandboxedWork(project, input) || undefined);
  const sandbox = await chooseSandbox(ctx, config, project, { ...input, sandbox: wanted });
  const planBatch = batchPlanner(ctx, project, config, { ...input, sandbox: sandbox !== undefined }, settled);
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
  if (total > 1 && batches.some(({ base }) => (base.branch ?? base.folder) !== undefined)) {
    throw new MusterError('usage', 'Only one agent can continue a branch.', {
      hint: input.branch
        ? `to start several from it: --base ${input.branch}`
        : 'start one, and then more with: muster fork',
    });
  }
  await checkBranchTemplate(project, config.branchName);
  const plan = { project, config, configFile, batches, lead, sandbox };
  // Git hooks are not copied to a host. They run on this machine, when the remote agent's work lands.
  const find = input.host === undefined ? findCopiesAndHooks : findCopies;
  const copied = await find({ ...project, cwd: project.checkout }, config.copy, ctx.warn);
  if (input.host !== undefined) {
    const host = await (await ctx.hosts()).resolveHost(ctx, input.host, config);
    if (copied.length > 0) ctx.warn(`Ignored files are not sent to ${host.name}: ${listed(copied, 3)}.`);
    return { ...plan, copied: [], maxRunning: undefined, host };
  }
  if (!findExecutable(ctx, 'tmux')) {
    throw new MusterError('failed', 'tmux is not installed, or not on PATH.', {
      hint: 'install tmux 3.2 or later',
    });
  }
  // An agent that waits for the user is not at work, so it needs no place in the queue.
  return {
    ...plan,
    copied,
    maxRunning: input.noPrompt ? undefined : (input.maxRunning ?? config.maxRunning),
  };
}
