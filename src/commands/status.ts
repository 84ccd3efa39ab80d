import { tallyAgents } from '../fleet/status/tally.ts';
import { type Define, examples, type Flags, JSON_FLAG } from './app.ts';
import { printTally } from './status-print.ts';

/** This runs only if `short-cut.ts` has had no answer. */
export const define: Define = (command, app) => {
  command
    .description(
      'Print one line, such as "2 need you · 3 ready · 4 working", for a status bar or a shell prompt. With no agents it prints nothing.',
    )
    .option('-a, --all', 'the agents of all repositories, as when outside one')
    .option(...JSON_FLAG)
    .action(async (options: Flags<typeof tallyAgents>) =>
      printTally(app.terminal, options, await tallyAgents(app.ctx, options)),
    );
  examples(command, 'muster status', `PS1='$(muster status) \\$ '`);
};
