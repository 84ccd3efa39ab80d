import { type Undone, undo } from '../fleet/undo/undo.ts';
import { shortId } from '../git/refs.ts';
import { oneLine } from '../ui/escape.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG, reportProblems, wholeNumber } from './app.ts';

function render({ id, action, branch, restored, unsynced, problems }: Undone): string[] {
  const lines = [
    ...(problems.length === 0 ? [`Undid ${action} ${id}.`] : []),
    ...(branch
      ? [`${branch.branch} is back at ${shortId(branch.to)}. The commits taken off it are in ${branch.saved}`]
      : []),
    ...unsynced.map(
      ({ name, base, saved }) =>
        `${name} no longer has what it took from ${base}. Its files until now are in ${saved}`,
    ),
    ...restored.map(
      ({ name, was }) =>
        `${was} is back${name === was ? '' : ` as ${name}`}, stopped. Start it with: muster resume ${name}`,
    ),
  ];
  return lines.map(oneLine);
}

export const define: Define = (command, app) => {
  command
    .description(
      'Reverse a kill, checkpoint, sync, prune or reset. Killed agents come back stopped, with all that they wrote.',
    )
    .argument('[id]', 'an entry of muster history (default: the last that can be undone)', wholeNumber(1))
    .option('--keep-landed', 'bring back the agents, and leave the branch as it is')
    .option(...JSON_FLAG)
    .action(async (id: number | undefined, options: Flags<typeof undo>) => {
      const result = await undo(app.ctx, { ...options, id });
      answer(app, options, result, render);
      reportProblems(app, result.problems);
    });
  examples(command, 'muster undo', 'muster undo 12');
};
