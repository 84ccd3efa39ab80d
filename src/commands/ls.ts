import { Option } from 'commander';
import { readListing } from '../fleet/list/listing.ts';
import { type App, type Define, examples, JSON_FLAG } from './app.ts';
import { type LsOptions, toListingInput } from './ls-options.ts';
import { printListing } from './ls-print.ts';

async function listWithPullRequests({ ctx, terminal }: App, options: LsOptions): Promise<void> {
  const [{ askListing }, { withPullRequests }] = await Promise.all([
    import('../fleet/list/ask-listing.ts'),
    import('../fleet/pr/pr-status.ts'),
  ]);
  const { agents, notes } = await askListing(ctx, toListingInput(options));
  printListing(terminal, options, { agents: await withPullRequests(ctx, agents), notes });
}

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
      if (options.pr) return listWithPullRequests(app, options);
      printListing(app.terminal, options, await readListing(app.ctx, toListingInput(options)));
    });
  examples(command, 'muster ls -w', "muster ls --json | jq -r '.[].name'");
};
