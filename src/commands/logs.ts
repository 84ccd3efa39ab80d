import { followLogs, readLogs } from '../fleet/session/logs.ts';
import { visible } from '../ui/escape.ts';
import { NAME_ARGUMENT, nameOrHere } from './agent-argument.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG } from './app.ts';

type Options = Flags<typeof readLogs> & { follow?: boolean };

export const define: Define = (command, app) => {
  command
    .argument(...NAME_ARGUMENT)
    .option('-f, --follow', 'keep printing until the program ends')
    .option('--dev', "the dev server's output")
    .option(...JSON_FLAG)
    .action(async (typed: string | undefined, options: Options) => {
      const name = await nameOrHere(app, typed);
      const input = { ...options, name };
      if (!options.follow)
        return answer(app, options, await readLogs(app.ctx, input), ({ lines }) => lines.map(visible));
      for await (const lines of followLogs(app.ctx, input)) {
        if (!options.json) app.terminal.print(lines.map(visible));
        else if (lines.length > 0) app.terminal.json({ name, lines }, 0);
      }
    });
  examples(command, 'muster logs sarah -f --dev');
};
