/** The text of `muster --help`. It explains the commands of a first day, and only names the rest, to fit a screen. */
import { COMMAND_GROUPS, findCommand } from './registry.ts';

const FIRST_COMMANDS = {
  prompt: 'prompt "a task"',
  ls: 'ls -w',
  attach: 'attach NAME',
  approve: 'approve NAME',
  diff: 'diff NAME',
  checkpoint: 'checkpoint NAME',
  pick: 'pick',
  kill: 'kill NAME',
  undo: 'undo',
};

const WIDTH = 80;
const LABEL_WIDTH = 24;

const row = (label: string, text: string) => `  ${label}`.padEnd(LABEL_WIDTH) + text;

function groupRows(heading: string, names: string[]): string[] {
  const lines = names.join(', ').match(new RegExp(`\\S.{0,${WIDTH - LABEL_WIDTH - 1}}(?= |$)`, 'g')) ?? [];
  return lines.map((line, n) => row(n === 0 ? heading : '', line));
}

export function overview(): string {
  const others = Object.entries(COMMAND_GROUPS).flatMap(([heading, entries]) =>
    groupRows(
      heading,
      entries.map(({ name }) => name).filter((name) => !Object.hasOwn(FIRST_COMMANDS, name)),
    ),
  );
  return `Usage: muster COMMAND. For its flags and examples: muster COMMAND --help
Run several coding agents at once, each in its own worktree and tmux session.

Start here:
${Object.entries(FIRST_COMMANDS)
  .map(([name, usage]) => row(usage, findCommand(name)?.summary ?? ''))
  .join('\n')}

More commands (muster --help --all describes each):
${others.join('\n')}
`;
}
