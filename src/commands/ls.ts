import { Option } from 'commander';
import { listAgents } from '../fleet/list/list.ts';
import { totalUsage } from '../fleet/list/usage-total.ts';
import { withWholePrompts } from '../fleet/status/whole-prompts.ts';
import { renderTotal } from '../ui/usage.ts';
import { answer, type Define, examples, JSON_FLAG } from './app.ts';
import type { LsOptions } from './ls-options.ts';

export const define: Define = (command, app) => {
  command
    .option('-a, --all', 'the agents of all repositories')
    .option('-w, --watch', 'keep the list up to date, with keys to act on agents; q quits')
    .option('--usage', 'add tokens and cost, and their total')
    .addOption(new Option('--total', 'only the total of tokens and cost').conflicts('watch'))
    .addOption(
      new Option('--pr', "add each agent's pull request and its checks, through gh").conflicts([
        'watch',
        'total',
      ]),
    )
    .addOption(new Option('--config <path>', 'accepted for Uzi; has no effect').hideHelp())
    .option(...JSON_FLAG)
    .action(async (options: LsOptions) => {
      if (options.watch) return (await import('./ls-watch.ts')).watchAgents(app, options);
      const listed = await listAgents(app.ctx, {
        ...options,
        usage: options.json || options.usage || options.total,
      });
      const agents = options.pr
        ? await (await import('../fleet/pr/pr-status.ts')).withPullRequests(app.ctx, listed)
        : listed;
      const { terminal } = app;
      if (options.total) return answer(app, options, totalUsage(agents), (total) => [renderTotal(total)]);
      if (options.json) return terminal.json(withWholePrompts(app.ctx, agents));
      if (agents.length === 0) return terminal.print(['No agents. Start one with: muster prompt "a task"']);
      const { renderAgents } = await import('../ui/agent-table.ts');
      terminal.print(
        renderAgents(agents, { ...options, colours: terminal.colours, width: terminal.width() }),
      );
      if (options.usage) terminal.print([renderTotal(totalUsage(agents))]);
    });
  examples(command, 'muster ls -w', "muster ls --json | jq -r '.[].name'");
};
