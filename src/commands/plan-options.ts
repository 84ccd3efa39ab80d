/** The flags with which `prompt` takes its tasks from a plan. */
import { type Command, Option } from 'commander';
import { MusterError } from '../base/error.ts';
import type { Plan } from '../plans/plan.ts';
import { type App, commaList } from './app.ts';

export type PlanOptions = {
  tasks?: string;
  issue?: string[];
  tag?: string;
  inOrder?: boolean;
  dryRun?: boolean;
  name?: string;
};

export function addPlanOptions(command: Command): Command {
  return command
    .addOption(
      new Option(
        '--tasks <path>',
        'take the tasks from a plan: Markdown, YAML, Kiro, spec-kit, Backlog.md or task-master, or standard input with -',
      ).conflicts('file'),
    )
    .addOption(
      new Option(
        '--issue <number>',
        'take the task from a GitHub issue, by its number or address; may be repeated',
      )
        .argParser(commaList)
        .conflicts(['file', 'tasks']),
    )
    .option('--tag <name>', "which of task-master's lists to take (default: its current one)")
    .option('--in-order', 'start each task only when the one before it has landed')
    .option('--dry-run', 'print the tasks and their order, and start nothing');
}

/** Returns the plan that the flags name, or the issue whose address is the whole `prompt`. Otherwise undefined. */
export async function readPlanOptions(
  app: App,
  prompt: string,
  options: PlanOptions,
): Promise<Plan | undefined> {
  const { tasks, tag, inOrder, name } = options;
  const text = tasks ?? prompt;
  const isAddress =
    /^\s*https?:/.test(text) && (await import('../plans/issues.ts')).isIssueAddress(app.ctx, text);
  const issues = options.issue ?? (isAddress ? [text] : undefined);
  if (tag !== undefined && (tasks === undefined || issues))
    throw new MusterError('usage', "--tag needs a plan of task-master's.", { hint: 'name one with --tasks' });
  if (prompt !== '' && (options.issue || tasks !== undefined)) {
    throw new MusterError('usage', `There is both text and ${options.issue ? '--issue' : '--tasks'}.`, {
      hint: 'give one of them',
    });
  }
  if (name !== undefined && (issues ? issues.length > 1 : tasks !== undefined)) {
    throw new MusterError('usage', '--name is for a single prompt or issue.', {
      hint: 'a task file can name each task',
    });
  }
  if (issues) {
    const plan = await (await import('../plans/read-plan.ts')).readIssuePlan(app.ctx, issues, inOrder);
    return { ...plan, tasks: plan.tasks.map((task) => ({ ...task, name })) };
  }
  if (tasks !== undefined) {
    const { readPlan } = await import('../plans/read-plan.ts');
    return readPlan(app.ctx, { tasks, stdin: app.terminal.streams.stdin, inOrder, tag });
  }
  if (inOrder)
    throw new MusterError('usage', '--in-order needs several tasks.', { hint: 'give --tasks or --issue' });
  return undefined;
}
