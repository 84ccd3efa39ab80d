import { Argument, type Command, Option } from 'commander';
import { MusterError } from '../base/error.ts';
import { oneLine } from '../ui/escape.ts';
import { type App, type Define, type Entry, examples } from './app.ts';
import { FILES, SCRIPTS, type Shell } from './completion-scripts.ts';
import { commandsOf, type Expected, expectedAt, flagsOf, type Suggestion } from './suggest.ts';

type FindCommand = (word: string | undefined) => Entry | undefined;

/** bash splits `--agent=sa` into three words, and replaces only what follows the `=`. */
function withoutEquals(words: string[]): string[] {
  return words.flatMap((word, n) => {
    if (word !== '=' || !words[n - 1]?.startsWith('--')) return [word];
    return n === words.length - 1 ? [''] : [];
  });
}

async function agentNames({ ctx }: App): Promise<Suggestion[]> {
  const { agentsInReach } = await import('../fleet/agent/find.ts');
  return (await agentsInReach(ctx)).map(({ name, model }) => ({ word: name, about: model }));
}

/** Defines `completion`. The registry passes in `findCommand`, because importing it here would make a circle. */
export function completing(findCommand: FindCommand): Define {
  async function expected(self: Command, app: App, before: string[], current: string): Promise<Expected> {
    const program = self.parent ?? self;
    const [first, ...rest] = before;
    if (first === undefined && current.startsWith('-')) return { words: flagsOf(program) };
    if (first === undefined || (first === 'help' && rest.length === 0)) return { words: commandsOf(program) };
    const entry = findCommand(first);
    const command = program.commands.find((each) => each.name() === entry?.name);
    if (!entry || !command) return { words: [] };
    if (command !== self) (await entry.load()).define(command, app);
    return expectedAt(command, rest, current);
  }

  async function suggest(self: Command, app: App, line: string[]): Promise<string[]> {
    const before = line.slice(0, -1);
    const current = line.at(-1) ?? '';
    const { words, agents, files, prefix = '' } = await expected(self, app, before, current);
    if (files) return [FILES];
    const names = agents ? (await agentNames(app)).filter(({ word }) => !before.slice(1).includes(word)) : [];
    return [...names, ...words]
      .filter(({ word }) => word === oneLine(word) && (prefix + word).startsWith(current))
      .map(({ word, about }) => `${prefix}${word}\t${oneLine(about)}`);
  }

  return (command, app) => {
    command
      .description('Print a script that completes commands, flags and agent names.')
      .addArgument(new Argument('<shell>', 'your shell').choices(Object.keys(SCRIPTS)))
      .addOption(new Option('--suggest', 'for the scripts: complete the words after --').hideHelp())
      .allowExcessArguments()
      .action(async (shell: Shell, options: { suggest?: boolean }) => {
        const words = command.args.slice(1);
        if (options.suggest)
          return app.terminal.print(
            await suggest(command, app, shell === 'bash' ? withoutEquals(words) : words),
          );
        if (words.length > 0)
          throw new MusterError('usage', 'completion takes one shell.', {
            hint: 'see: muster completion --help',
          });
        app.terminal.print([SCRIPTS[shell]]);
      });
    examples(
      command,
      'eval "$(muster completion bash)"    # in ~/.bashrc',
      'eval "$(muster completion zsh)"     # in ~/.zshrc, after compinit',
      'muster completion fish | source     # in ~/.config/fish/config.fish',
    );
  };
}
