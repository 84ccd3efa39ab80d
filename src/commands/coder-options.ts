import { type Command, Option } from 'commander';
import type { Choices } from '../coder/settings.ts';
import { AUTONOMIES, MODES } from '../config/coder.ts';
import type { RuntimeOptions } from '../conversation/coder-runtime.ts';

export type CoderFlags = Choices & RuntimeOptions & { resume?: string };

export const DIRECTORY_FLAG = ['-C, --directory <dir>', 'the folder to work in (default: this one)'] as const;

export function addCoderOptions(command: Command): Command {
  return command
    .option(
      '--model <provider/name>',
      'the model (default: from the profile or config, else the first with a key)',
    )
    .option('--profile <name>', 'a named model, set of tools and autonomy; "read" changes nothing')
    .addOption(
      new Option(
        '--autonomy <level>',
        'what it may do unasked: only read, also edit, or all that no rule reserves (default: ask)',
      ).choices(AUTONOMIES),
    )
    .addOption(new Option('--mode <mode>', 'in "plan" it only reads (default: build)').choices(MODES))
    .option('--browser-headful', "show the browser's window")
    .option('--resume <id>', 'go on with this conversation');
}
