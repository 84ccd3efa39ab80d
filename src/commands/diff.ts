import { diffAgent } from '../fleet/changes/diff.ts';
import { renderPatch, renderStat } from '../ui/diff.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG } from './app.ts';

export const define: Define = (command, app) => {
  command
    .argument('<name>', 'the agent')
    .argument('[other]', "show instead how this agent's attempt differs from the first's")
    .option('--stat', 'list the files instead')
    .option(...JSON_FLAG)
    .action(async (name: string, other: string | undefined, options: Flags<typeof diffAgent>) => {
      const { colours, streams, width, note } = app.terminal;
      answer(app, options, await diffAgent(app.ctx, { ...options, name, other }), (diff) => {
        if (diff.files.length === 0) note('No changes.');
        if (!diff.patch) return renderStat(diff, colours, width());
        // A piped patch is neither coloured nor escaped, so that `git apply` accepts it.
        return streams.stdout.isTTY ? renderPatch(diff.patch, colours) : [diff.patch.slice(0, -1)];
      });
    });
  examples(command, 'muster diff sarah --stat', 'muster diff sarah john');
};
