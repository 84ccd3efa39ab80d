import { listed } from '../base/text/words.ts';
import { type ConflictReport, findConflicts } from '../fleet/conflicts/conflicts.ts';
import { oneLine } from '../ui/escape.ts';
import { renderTable } from '../ui/table.ts';
import type { Terminal } from '../ui/terminal.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG, reportProblems } from './app.ts';

function render({ conflicts, order, problems }: ConflictReport, { colours, width }: Terminal): string[] {
  const rows = conflicts.map(({ a, b, files }) => [a, b, listed(files)].map(oneLine));
  const columns = [{ title: 'AGENT' }, { title: 'CONFLICTS WITH' }, { title: 'IN', least: 20 }];
  const unread = Object.keys(problems);
  const none =
    unread.length > 0 ? oneLine(`No conflicts found, but ${listed(unread)} can't be read.`) : 'No conflicts.';
  return [
    ...(rows.length > 0 ? renderTable(columns, rows, colours, width()) : [none]),
    ...(order.length > 1
      ? [oneLine(`Suggested landing order: ${order.map((attempts) => attempts.join(' or ')).join(', ')}`)]
      : []),
  ];
}

export const define: Define = (command, app) => {
  command
    .description(
      'Show which agents would conflict with your branch and with each other, uncommitted work included.',
    )
    .option('--into <branch>', 'the branch to land on (default: your current one)')
    .option(...JSON_FLAG)
    .action(async (options: Flags<typeof findConflicts>) => {
      const report = await findConflicts(app.ctx, options);
      answer(app, options, report.conflicts, () => render(report, app.terminal));
      reportProblems(app, Object.values(report.problems));
    });
  examples(command, 'muster conflicts');
};
