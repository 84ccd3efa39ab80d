import { MusterError } from '../base/error.ts';
import { describeReset, resetAll } from '../fleet/kill/kill.ts';
import { confirm } from '../ui/confirm.ts';
import { renderKills } from '../ui/reports.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG, problemsOf, reportProblems } from './app.ts';

const LEFT =
  "Left in place: saved work under refs/muster/ in each repository, muster's history and kept files, and your config.";

export const define: Define = (command, app) => {
  command
    .option('-y, --yes', "don't ask")
    .option('--force', "go ahead even if a worktree is locked, or some of its files can't be saved")
    .option(...JSON_FLAG)
    .action(async (options: Flags<typeof resetAll> & { yes?: boolean }) => {
      const question = `Kill ${describeReset(app.ctx) ?? 'all agents'}, saving unlanded work?`;
      if (!options.yes && !(await confirm(app.terminal, question, '--yes')))
        throw new MusterError('failed', 'Nothing was changed.');
      const results = await resetAll(app.ctx, options);
      answer(app, options, results, () => [
        ...(results.length > 0 ? renderKills(results) : ['No agents to kill.']),
        LEFT,
      ]);
      reportProblems(app, problemsOf(results));
    });
  examples(command, 'muster reset --yes');
};
