import { listed } from '../base/words.ts';
import { type Initialised, initProject } from '../fleet/setup/init.ts';
import { visible } from '../ui/escape.ts';
import { answer, type Define, examples, JSON_FLAG, type JsonOption } from './app.ts';

function render({ file, devCommand, proposedFrom, carriedOver, untrusted }: Initialised): string[] {
  const lines = [`Wrote ${file}`];
  if (carriedOver.length > 0)
    lines.push(`Carried over ${listed(carriedOver)} from uzi.yaml, which muster no longer reads.`);
  if (proposedFrom) lines.push(`Check this devCommand, proposed from ${proposedFrom}:`, `  ${devCommand}`);
  if (!devCommand) lines.push('Found no dev server. Set devCommand to give each agent one.');
  if (untrusted) lines.push(`Not yet trusted: ${listed(untrusted)}. To read and allow: muster trust`);
  return lines.map(visible);
}

export const define: Define = (command, app) => {
  command
    .description(
      "Write a commented muster.yaml, with the settings of uzi.yaml or a devCommand from the project's scripts. An existing file is never overwritten.",
    )
    .option(...JSON_FLAG)
    .action(async (options: JsonOption) => answer(app, options, await initProject(app.ctx), render));
  examples(command, 'muster init');
};
