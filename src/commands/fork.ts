import { listed } from '../base/text/words.ts';
import { type Forked, forkAgent } from '../fleet/start/fork.ts';
import { NAME_ARGUMENT, nameAndText } from './agent-argument.ts';
import { commaList, type Define, examples, JSON_FLAG, type JsonOption } from './app.ts';
import { printStarted, reportFailedStarts } from './start-report.ts';
import { textArgument } from './text-argument.ts';

type Options = JsonOption & {
  agents?: string[];
  model?: string;
  name?: string;
  file?: string;
  conversation: boolean;
  sandbox?: boolean;
};

function headline({ from, agents, continuing }: Forked): string {
  const forked = `Forked ${from}'s work as ${listed(agents.map(({ name }) => name))}`;
  if (continuing.length === 0) return `${forked}, in a new conversation`;
  return `${forked}, with its conversation${continuing.length < agents.length ? ` for ${listed(continuing)}` : ''}`;
}

export const define: Define = (command, app) => {
  command
    .description(
      "Start another attempt from an agent's work as it stands, committed or not, and from its conversation if its program can fork one.",
    )
    .argument(...NAME_ARGUMENT)
    .argument('[text...]', 'what the fork is to do (default: carry on with the task)')
    .option('--agents <list>', "programs and counts, such as claude:2 (default: the agent's own)", commaList)
    .option('--model <model>', "the model (default: the agent's own)")
    .option('--sandbox', 'confine the fork to its worktree, as a fork of a sandboxed agent always is')
    .option('--no-sandbox', 'use no sandbox, although config asks for one')
    .option('--name <name>', 'name the fork')
    .option('--file <path>', 'read the text from a file, or from standard input with -')
    .option('--no-conversation', 'start a new conversation on the same work')
    .option(...JSON_FLAG)
    .action(async (first: string | undefined, rest: string[], options: Options) => {
      const { name, words } = await nameAndText(app, first, rest);
      const hasText = words.length > 0 || options.file !== undefined;
      const prompt = hasText ? await textArgument(app, words, options.file) : undefined;
      const agents = options.agents?.join(',');
      const forked = await forkAgent(app.ctx, { ...options, name, as: options.name, prompt, agents });
      await printStarted(app, options, forked, headline(forked));
      reportFailedStarts(app, forked);
    });
  examples(command, 'muster fork sarah "Try it with a queue instead"', 'muster fork sarah --agents codex');
};
