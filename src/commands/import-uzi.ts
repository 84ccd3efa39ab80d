import { type Imported, importUzi } from '../fleet/setup/import-uzi.ts';
import { oneLine } from '../ui/escape.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG } from './app.ts';

const render = ({ session, name, reason }: Imported) =>
  oneLine(name ? `Imported ${name} (${session}).` : `Skipped ${session}: ${reason}.`);

export const define: Define = (command, app) => {
  command
    .description("Adopt the agents in Uzi's state file, which is left as it is.")
    .option('--file <path>', "Uzi's state file (default: ~/.local/share/uzi/state.json)")
    .option(...JSON_FLAG)
    .action(async (options: Flags<typeof importUzi>) => {
      answer(app, options, await importUzi(app.ctx, options), (results) =>
        results.length > 0 ? results.map(render) : ['Uzi has no agents.'],
      );
    });
  examples(command, 'muster import-uzi');
};
