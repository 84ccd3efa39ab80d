import { killAgents } from '../fleet/kill/kill.ts';
import { renderKills } from '../ui/reports.ts';
import { HERE, namesOrHere } from './agent-argument.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG, problemsOf, reportProblems } from './app.ts';

export const define: Define = (command, app) => {
  command
    .description(
      "End agents' processes and remove their worktrees and branches. All that they wrote is saved first, for muster undo.",
    )
    .argument('[names...]', `the agents, or "all" for all of this repository (${HERE})`)
    .option('--force', "go ahead even if a worktree is locked, or some of its files can't be saved")
    .option(...JSON_FLAG)
    .action(async (names: string[], options: Flags<typeof killAgents>) => {
      const results = await killAgents(app.ctx, { ...options, names: await namesOrHere(app, names) });
      answer(app, options, results, () =>
        results.length > 0 ? renderKills(results) : ['No agents to kill.'],
      );
      reportProblems(app, problemsOf(results));
    });
  examples(command, 'muster kill sarah john', 'muster kill all');
};
