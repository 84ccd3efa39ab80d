import { Option } from 'commander';
import { readListing } from '../fleet/list/listing.ts';
import { type Define, examples, JSON_FLAG } from './app.ts';
import { type LsOptions, toListingInput } from './ls-options.ts';
import { printListing } from './ls-print.ts';

/** This runs only if the service has not answered through `short-cut.ts`. */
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
      const { agents, notes } = await readListing(app.ctx, toListingInput(options));
      const rows = options.pr
        ? await (await import('../fleet/pr/pr-status.ts')).withPullRequests(app.ctx, agents)
        : agents;
      printListing(app.terminal, options, { agents: rows, notes });
    });
  examples(command, 'muster ls -w', "muster ls --json | jq -r '.[].name'");
};
