import type { Command } from 'commander';
import { cancelTasks, listTasks, retryTasks, type TaskChange } from '../fleet/tasks/manage.ts';
import { oneLine } from '../ui/escape.ts';
import { renderKills } from '../ui/reports.ts';
import { renderTasks, stateLabel } from '../ui/task-table.ts';
import {
  type App,
  answer,
  type Define,
  examples,
  type Flags,
  JSON_FLAG,
  type JsonOption,
  problemsOf,
  reportProblems,
} from './app.ts';

const NAMES = ['<tasks...>', 'each by its id, its name in the plan or one of its agents; or "all"'] as const;

function report(app: App, command: Command, verb: string, changes: TaskChange[]): void {
  const describe = ({ task, problem }: TaskChange) =>
    problem ? [] : oneLine(`${task.id}: ${stateLabel(task.state)} (${task.reason})`);
  answer(app, command.optsWithGlobals<JsonOption>(), changes, () =>
    changes.length > 0
      ? [...changes.flatMap(describe), ...renderKills(changes.flatMap(({ kills }) => kills))]
      : [`No tasks to ${verb}.`],
  );
  reportProblems(app, problemsOf(changes));
}

export const define: Define = (command, app) => {
  command.option(...JSON_FLAG).action(async (options: JsonOption) => {
    const { colours, width } = app.terminal;
    answer(app, options, await listTasks(app.ctx), (tasks) =>
      tasks.length > 0
        ? renderTasks(tasks, colours, width())
        : ['No tasks. Add some with: muster prompt --tasks plan.md'],
    );
  });
  examples(command, 'muster tasks', 'muster tasks retry t3', 'muster tasks cancel t4 t5');

  const retry = command
    .command('retry')
    .description('Try again to land finished work, or else queue the task for new agents.')
    .argument(...NAMES)
    .option('--fresh', 'kill its agents, saving their work, and start with new ones')
    .option('--now', "don't wait for the tasks that it comes after, nor heed --max-cost")
    .option(...JSON_FLAG)
    .action(async (names: string[], options: Flags<typeof retryTasks>) =>
      report(app, retry, 'retry', await retryTasks(app.ctx, { ...options, names })),
    );
  examples(retry, 'muster tasks retry t3 --fresh', 'muster tasks retry all');

  const cancel = command
    .command('cancel')
    .description('Give a task up, and kill its agents, saving their work.')
    .argument(...NAMES)
    .option(...JSON_FLAG)
    .action(async (names: string[]) => report(app, cancel, 'cancel', await cancelTasks(app.ctx, { names })));
  examples(cancel, 'muster tasks cancel t4');
};
