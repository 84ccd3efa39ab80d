import { Option } from 'commander';
import { count } from '../base/words.ts';
import { type Started, startAgents, startProblem } from '../fleet/start/start.ts';
import { shortId } from '../git/refs.ts';
import { oneLine } from '../ui/escape.ts';
import {
  type App,
  commaList,
  type Define,
  examples,
  type Flags,
  JSON_FLAG,
  reportProblems,
  wholeNumber,
} from './app.ts';
import { textArgument } from './text-argument.ts';

type Options = Omit<Flags<typeof startAgents>, 'agents' | 'tasks'> & {
  agents?: string[];
  tasks?: string;
  file?: string;
};

function headline({ agents, bases }: Started): string {
  const from = new Set(
    bases.map(({ label, commit, branch, dirty }) => {
      if (branch) return `the branch ${branch}`;
      if (dirty) return `${label} with your uncommitted changes`;
      return commit.startsWith(label) ? label : `${label} (${shortId(commit)})`;
    }),
  );
  const queued = agents.filter(({ status }) => status === 'queued').length;
  return oneLine(
    `Started ${count(agents.length - queued, 'agent')}${queued > 0 ? ` and queued ${queued}` : ''} from ${[...from].join(', ')}`,
  );
}

async function readTasks(app: App, file: string) {
  const { parseTasks } = await import('../config/tasks.ts');
  return parseTasks(file === '-' ? 'standard input' : file, await textArgument(app, [], file), app.ctx.warn);
}

export const define: Define = (command, app) => {
  command
    .argument('[text...]', 'the task')
    .option(
      '--agents <list>',
      'programs and counts, such as claude:2,codex (default: defaultAgents, else claude, else builtin)',
      commaList,
    )
    .option('--model <model>', 'the model that the programs are to use')
    .option('--host <name>', 'run them on this host from your config, over SSH or on Kubernetes')
    .option('--name <name>', 'name the agent; further ones get NAME-2, NAME-3')
    .option('--base <ref>', 'the branch or commit to start from (default: where you stand)')
    .option('--branch <name>', 'continue an existing branch, which kill then leaves in place')
    .option('--dirty', 'start from your uncommitted changes; they stay yours, and are not landed')
    .option('--file <path>', 'read the task from a file, or from standard input with -')
    .addOption(
      new Option(
        '--tasks <path>',
        'start a batch for each task of a Markdown, plain or YAML file, or of standard input with -',
      ).conflicts('file'),
    )
    .option('--max-running <n>', 'queue agents while this many of the repository are at work', wholeNumber(1))
    .option('--config <path>', 'use this file instead of muster.yaml or uzi.yaml')
    .option(...JSON_FLAG)
    .action(async (words: string[], options: Options) => {
      const prompt = await textArgument(app, words, options.file);
      const tasks = options.tasks === undefined ? undefined : await readTasks(app, options.tasks);
      const started = await startAgents(app.ctx, {
        ...options,
        prompt,
        tasks,
        agents: options.agents?.join(','),
      });
      const { terminal } = app;
      if (options.json) terminal.json(started.agents);
      else if (started.agents.length > 0) {
        const { renderAgents } = await import('../ui/agent-table.ts');
        terminal.print([
          headline(started),
          ...renderAgents(started.agents, { colours: terminal.colours, width: terminal.width() }),
        ]);
      }
      reportProblems(app, started.failures.map(startProblem));
    });
  examples(
    command,
    'muster prompt --agents=claude:2,codex "Add authentication"',
    'muster prompt --host cluster --agents=claude:20 "Fix the flaky upload test"',
    'muster prompt --name docs --file task.md',
    'muster prompt --tasks backlog.md --max-running 4',
  );
};
