import { adoptWorktree } from '../fleet/start/adopt.ts';
import { type Define, examples, type Flags, JSON_FLAG } from './app.ts';
import { printStarted, reportFailedStarts } from './start-report.ts';
import { textArgument } from './text-argument.ts';

type Options = Flags<typeof adoptWorktree> & { file?: string };

export const define: Define = (command, app) => {
  command
    .description(
      'Start an agent in a worktree that you or another tool made. kill leaves the folder and its branch in place.',
    )
    .argument('<path>', 'the worktree')
    .argument('[text...]', 'a task (default: the agent waits for you)')
    .option('--agents <program>', 'the program (default: as for prompt)')
    .option('--model <model>', 'the model that the program is to use')
    .option('--sandbox', 'confine the agent to the worktree')
    .option('--no-sandbox', 'use no sandbox, although config asks for one')
    .option('--name <name>', 'name the agent')
    .option('--base <ref>', 'the branch that its work is measured against (default: where you stand)')
    .option('--file <path>', 'read the task from a file, or from standard input with -')
    .option('--config <path>', 'use this file instead of muster.yaml or uzi.yaml')
    .option(...JSON_FLAG)
    .action(async (path: string, words: string[], options: Options) => {
      const prompt = await textArgument(app, words, options.file);
      const started = await adoptWorktree(app.ctx, { ...options, path, prompt });
      const [agent] = started.agents;
      await printStarted(app, options, started, `Adopted ${agent?.worktree}, on the branch ${agent?.branch}`);
      reportFailedStarts(app, started);
    });
  examples(command, 'muster adopt ../shop-login', 'muster adopt . --name login "Add the missing tests"');
};
