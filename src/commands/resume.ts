import { type Resumed, resumeAgents } from '../fleet/session/resume.ts';
import { ALL_NAMES_ARGUMENT, namesOrHereOrAll } from './agent-argument.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG, problemsOf, reportProblems } from './app.ts';

function render({ name, resumed, prompted, conversation, port, problem }: Resumed): string[] {
  if (!resumed) return problem ? [] : [`${name} is not stopped, and was left as it is.`];
  return [
    `Resumed ${name}${port ? ` on port ${port}` : ''}, ${conversation && !prompted ? 'in the same conversation' : `${prompted ? 'with' : 'without'} its first prompt`}.`,
  ];
}

export const define: Define = (command, app) => {
  command
    .description(
      'Start stopped and exited agents again, in their worktrees. A program that has had its first prompt is not given it again.',
    )
    .argument(...ALL_NAMES_ARGUMENT)
    .option('--again', 'give the first prompt again')
    .option(...JSON_FLAG)
    .action(async (typed: string[], options: Flags<typeof resumeAgents>) => {
      const names = await namesOrHereOrAll(app, typed);
      const results = await resumeAgents(app.ctx, { ...options, names });
      answer(app, options, results, () =>
        results.length > 0 ? results.flatMap(render) : ['No agents to resume.'],
      );
      reportProblems(app, problemsOf(results));
    });
  examples(command, 'muster resume all');
};
