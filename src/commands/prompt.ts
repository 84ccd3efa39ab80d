import { InvalidArgumentError } from 'commander';
import { MusterError } from '../base/error.ts';
import { count, shellWord } from '../base/text/words.ts';
import { checkText } from '../fleet/input.ts';
import { openProject } from '../fleet/project.ts';
import type { Started } from '../fleet/start/start.ts';
import { checkSubmission, findSkipped, type Submitted, submit } from '../fleet/tasks/submit.ts';
import { shortId } from '../git/refs.ts';
import type { Plan } from '../plans/plan.ts';
import {
  type App,
  answer,
  commaList,
  type Define,
  examples,
  type Flags,
  JSON_FLAG,
  wholeNumber,
} from './app.ts';
import { addPlanOptions, type PlanOptions, readPlanOptions } from './plan-options.ts';
import { printStarted, reportFailedStarts } from './start-report.ts';
import { textArgument } from './text-argument.ts';

type Options = Omit<Flags<typeof submit>, 'agents' | 'prompt'> &
  PlanOptions & {
    agents?: string[];
    file?: string;
    /** False with `--no-prompt`. */
    prompt: boolean;
  };

function headline({ agents, bases }: Started): string {
  const from = new Set(
    bases.map(({ label, commit, branch, dirty, pull }) => {
      if (pull) return pull.url;
      if (branch) return `the branch ${branch}`;
      if (dirty) return `${label} with your uncommitted changes`;
      return commit.startsWith(label) ? label : `${label} (${shortId(commit)})`;
    }),
  );
  const queued = agents.filter(({ status }) => status === 'queued').length;
  return `Started ${count(agents.length - queued, 'agent')}${queued > 0 ? ` and queued ${queued}` : ''} from ${[...from].join(', ')}`;
}

/** Prints what would start. A prompt by itself is a plan of one task. */
async function printPlan(app: App, options: Options, plan: Plan | undefined, prompt: string): Promise<void> {
  const { renderPlan, toPreview } = await import('../ui/plan.ts');
  const { planOfPrompt } = await import('../plans/read-plan.ts');
  if (!plan) checkText(prompt, 'prompt');
  const known = plan && !options.again ? await findSkipped(app.ctx, plan) : undefined;
  const { origin, tasks, skipped } = plan ?? planOfPrompt(prompt);
  const preview = { origin, tasks: tasks.map((task) => toPreview(task, known?.get(task.id))), skipped };
  const { terminal } = app;
  answer(app, options, preview, () => renderPlan(preview, terminal.colours, terminal.width()));
}

/** With `--json` this goes to standard error, so that no task is skipped unsaid. */
async function printTasks(
  { terminal }: App,
  { json }: Options,
  submitted: Submitted,
  plan: Plan | undefined,
) {
  const { renderSkipped } = await import('../ui/plan.ts');
  const { renderSubmitted } = await import('../ui/task-table.ts');
  const lines = [...renderSkipped(plan?.skipped ?? []), ...renderSubmitted(submitted)];
  if (json) for (const line of lines) terminal.note(line);
  else if (lines.length > 0) terminal.print(lines);
}

function dollars(value: string): number {
  const sum = /^\$?(\d{1,9}(\.\d+)?|\.\d+)$/.test(value.trim()) ? Number(value.replace('$', '')) : 0;
  if (sum > 0) return sum;
  throw new InvalidArgumentError('It must be a sum in US dollars above 0, such as 20 or 2.50.');
}

/** Returns whether every agent or task that was asked for has been started or stored. */
async function start(app: App, options: Options, prompt: string): Promise<boolean> {
  const plan = await readPlanOptions(app, prompt, options);
  const input = { ...options, prompt, noPrompt: !options.prompt, agents: options.agents?.join(',') };
  if (options.dryRun) {
    await checkSubmission(app.ctx, input, plan);
    await printPlan(app, options, plan, prompt);
    return false;
  }
  const started = await submit(app.ctx, input, plan);
  await printStarted(app, options, started, headline(started));
  if (plan || started.tasks.length > 0) await printTasks(app, options, started, plan);
  reportFailedStarts(app, started);
  return started.failures.length === 0;
}

async function startFromEditor(app: App, options: Options): Promise<void> {
  // Nobody should write a task only to learn that there is no repository.
  await openProject(app.ctx);
  await (await import('../ui/editor.ts')).withEditedText(app.ctx, {
    name: 'prompt.md',
    help: ['Write the task above. With no text, nothing is started.'],
    async use(text) {
      if (text !== '') return start(app, options, text);
      throw new MusterError('usage', 'The prompt is empty, so nothing was started.', {
        hint: 'for an agent that waits for you: muster prompt --no-prompt',
      });
    },
    wasUsed: (isStarted) => isStarted,
    recovery: (file) => `To start from it, add: --file ${shellWord(file)}`,
  });
}

export const define: Define = (command, app) => {
  command
    .argument('[text...]', 'the task (default: write it in your editor)')
    .option(
      '--agents <list>',
      'programs and counts, such as claude:2,codex (default: defaultAgents, else claude, else builtin)',
      commaList,
    )
    .option('--model <model>', 'the model that the programs are to use')
    .option('--host <name>', 'run them on this host from your config, over SSH or on Kubernetes')
    .option('--sandbox', 'confine them, and every check of their work, to their worktrees')
    .option('--no-sandbox', 'use no sandbox, although config asks for one')
    .option('--name <name>', 'name the agent; further ones get NAME-2, NAME-3')
    .option('--base <ref>', 'the branch or commit to start from (default: where you stand)')
    .option('--branch <name>', 'continue an existing branch, which kill then leaves in place')
    .option('--pr <number>', "continue a GitHub pull request's branch, by its number or address")
    .option('--dirty', 'start from your uncommitted changes; they stay yours, and are not landed')
    .option('--file <path>', 'read the task from a file, or from standard input with -')
    .option('--no-prompt', 'give no task; the agents wait for you');
  addPlanOptions(command)
    .option('--max-running <n>', 'queue agents while this many of the repository are at work', wholeNumber(1))
    .option('--again', 'start every task of the plan, even those that an earlier prompt added')
    .option('--max-cost <dollars>', 'start no new task once this much is known to have been spent', dollars)
    .option('--land', 'check and land each task when it finishes, and remove its agents')
    .option(
      '--retry <n>',
      'with --land, send a failed check or a conflict back up to n times',
      wholeNumber(0),
    )
    .option(
      '--into <branch>',
      'with --land, the branch to land on; it is created if need be (default: the base)',
    )
    .option('--check <command>', 'with --land, check with this shell command instead of those in config')
    .option('--squash', "with --land, land each task's work as one commit")
    .option('--no-squash', "with --land, keep the agents' commits, although the config says squash")
    .option('--config <path>', 'use this file instead of muster.yaml or uzi.yaml')
    .option(...JSON_FLAG)
    .action(async (words: string[], options: Options) => {
      const { stdin, stdout } = app.terminal.streams;
      const sources = [words[0], options.file, options.tasks, options.issue];
      const needsText = options.prompt && sources.every((source) => source === undefined);
      // A pull request is enough to start on, so with no text its agent waits for the user.
      if (needsText && options.pr !== undefined) await start(app, { ...options, prompt: false }, '');
      else if (needsText && stdin.isTTY && stdout.isTTY) await startFromEditor(app, options);
      else await start(app, options, await textArgument(app, words, options.file));
    });
  examples(
    command,
    'muster prompt --agents=claude:2,codex "Add authentication"',
    'muster prompt --host cluster --agents=claude:20 "Fix the flaky upload test"',
    'muster prompt --sandbox --agents=claude:4 "Upgrade the router"',
    'muster prompt --name docs --file task.md',
    'muster prompt --tasks backlog.md --max-running 4',
    'muster prompt --tasks plan.md --max-running 4 --land --retry 2',
    'muster prompt --tasks specs/001-login/tasks.md --dry-run',
    'muster prompt --issue 12',
    'muster prompt --pr 34 "Address the review"',
  );
};
