import type { Command } from 'commander';
import { MusterError } from '../base/error.ts';
import { diffAgent } from '../fleet/changes/diff.ts';
import { renderPatch, renderStat } from '../ui/diff.ts';
import { printPaged } from '../ui/pager.ts';
import { NAME_ARGUMENT, nameOrHere } from './agent-argument.ts';
import { type Define, examples, type Flags, JSON_FLAG } from './app.ts';

type Options = Flags<typeof diffAgent> & { pager: boolean };

/** Parts the names from the paths. commander drops the `--` between them, which its parent still has. */
function namesAndPaths(command: Command) {
  const typed = command.parent?.args ?? [];
  const paths = typed.includes('--') ? typed.slice(typed.indexOf('--') + 1) : [];
  const [name, other, extra] = command.args.slice(0, command.args.length - paths.length);
  if (extra === undefined) return { name, other, paths };
  throw new MusterError('usage', 'diff takes at most two agents.', { hint: 'put -- before paths' });
}

export const define: Define = (command, app) => {
  command
    .usage('[options] [name] [other] [-- paths...]')
    .argument(...NAME_ARGUMENT)
    .argument('[other]', "show instead how this agent's attempt differs from the first's")
    .argument('[paths...]', 'after --, show only these files, folders or patterns')
    .option('--stat', 'list the files instead')
    .option('--no-pager', "don't use git's pager")
    .option(...JSON_FLAG)
    .action(async () => {
      const { ctx, terminal } = app;
      const options = command.opts<Options>();
      const { name, ...rest } = namesAndPaths(command);
      const input = { ...options, ...rest, name: await nameOrHere(app, name) };
      const diff = await diffAgent(ctx, input, { decrypts: terminal.streams.stdout.isTTY === true });
      if (options.json) return terminal.json(diff);
      if (diff.files.length === 0)
        return terminal.note(rest.paths.length > 0 ? 'No changes to those paths.' : 'No changes.');
      // A piped patch is neither coloured nor escaped, so that `git apply` accepts it.
      if (diff.patch && !terminal.streams.stdout.isTTY) return terminal.print([diff.patch.slice(0, -1)]);
      const { colours, width } = terminal;
      const lines = diff.patch ? renderPatch(diff.patch, colours) : renderStat(diff, colours, width());
      return options.pager ? printPaged(ctx, terminal, lines) : terminal.print(lines);
    });
  examples(command, 'muster diff sarah --stat', 'muster diff sarah john', "muster diff sarah -- src '*.md'");
};
