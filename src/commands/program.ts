import { Command, type HelpContext, type ParseOptionsResult } from 'commander';
import { version } from '../../package.json';
import type { App, Entry } from './app.ts';
import { overview } from './overview.ts';
import { COMMAND_GROUPS } from './registry.ts';

/** Marks an argument as text while commander parses it. No real argument can hold a NUL. */
const TEXT_MARK = '\0';

class MusterCommand extends Command {
  override createCommand(name?: string): Command {
    return new MusterCommand(name);
  }

  override helpInformation(context?: HelpContext): string {
    return this.parent || this.args.includes('--all') ? super.helpInformation(context) : overview();
  }

  /** Takes Uzi's `-agents` for `--agents` and `--w` for `-w`, and "- fix this" for text, not a flag. */
  override parseOptions(args: string[]): ParseOptionsResult {
    if (this.commands.length > 0) return super.parseOptions(args);
    const flags = new Set(this.options.flatMap(({ short, long }) => [short, long]));
    const takesValue = new Set(
      this.options.flatMap(({ short, long, required }) => (required ? [short, long] : [])),
    );
    let isLiteral = false;
    let isValue = false;
    const prepared = args.map((arg) => {
      isLiteral ||= !isValue && (arg === '--' || (this.takesCommandLine && !arg.startsWith('-')));
      const [flag = ''] = arg.split('=', 1);
      let result = arg;
      if (!isLiteral && !isValue && arg.startsWith('-')) {
        if (/\s/.test(flag)) result = TEXT_MARK + arg;
        else if (flags.has(`-${flag}`)) result = `-${arg}`;
        else if (/^--\w$/.test(flag) && flags.has(flag.slice(1))) result = arg.slice(1);
      }
      isValue = !isValue && takesValue.has(result);
      return result;
    });
    const { operands, unknown } = super.parseOptions(prepared);
    return {
      operands: operands.map((operand) => operand.replace(TEXT_MARK, '')),
      // The value is dropped from an unknown flag, so that commander can suggest the flag that was meant.
      unknown: unknown.map((arg) => arg.replace(/^(--[^=]+)=.*/s, '$1')),
    };
  }

  private takesCommandLine = false;

  override passThroughOptions(passThrough = true): this {
    this.takesCommandLine = passThrough;
    return super.passThroughOptions(passThrough);
  }
}

/** Builds commander's definition of muster. Only the commands that `isWanted` picks get their flags and action. */
export async function buildProgram(app: App, isWanted: (entry: Entry) => boolean): Promise<Command> {
  const { stdout, stderr } = app.terminal.streams;
  const program = new MusterCommand('muster')
    .description('Run several coding agents at once, each in its own git worktree and tmux session.')
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(text),
      // commander also throws each error, and `main` then prints it in muster's own form.
      outputError: () => {},
    });
  for (const [heading, entries] of Object.entries(COMMAND_GROUPS)) {
    for (const entry of entries) {
      const command = program
        .command(entry.name)
        .aliases(entry.aliases ?? [])
        .summary(entry.summary)
        .description(`${entry.summary}.`);
      command.helpGroup(`${heading}:`);
      if (isWanted(entry)) (await entry.load()).define(command, app);
    }
  }
  return program;
}
