import { type Pruned, prune } from '../fleet/kill/prune.ts';
import { oneLine } from '../ui/escape.ts';
import { renderKept } from '../ui/reports.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG, problemsOf, reportProblems } from './app.ts';

function render({ dryRun, agents, expired }: Pruned): string[] {
  const remove = dryRun ? 'Would remove' : 'Removed';
  const keep = dryRun ? 'Would keep' : 'Kept';
  const expire = dryRun ? 'Would expire' : 'Expired';
  const lines = [
    ...agents.flatMap(({ name, removed, reason, kept }) => [
      oneLine(`${removed ? remove : keep} ${name}: ${reason}`),
      ...renderKept(kept),
    ]),
    ...expired.map((ref) => oneLine(`${expire} the snapshot ${ref}`)),
  ];
  return lines.length > 0 ? lines : ['Nothing to prune.'];
}

export const define: Define = (command, app) => {
  command
    .description(
      'Remove agents whose work has landed, however it was merged, and expire snapshots older than keepDays.',
    )
    .option('--dry-run', 'say what would go, and change nothing')
    .option(...JSON_FLAG)
    .action(async (options: Flags<typeof prune>) => {
      const result = await prune(app.ctx, options);
      answer(app, options, result, render);
      reportProblems(app, problemsOf(result.agents));
    });
  examples(command, 'muster prune --dry-run');
};
