import { sendMessage } from '../fleet/messages/send.ts';
import { renderDelivery } from '../ui/reports.ts';
import { NAME_ARGUMENT, nameAndText } from './agent-argument.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG } from './app.ts';
import { textArgument } from './text-argument.ts';

export const define: Define = (command, app) => {
  command
    .argument(...NAME_ARGUMENT)
    .argument('[message...]', 'what to tell it')
    .option('--file <path>', 'read the message from a file, or from standard input with -')
    .option('--raw', 'let the program take a leading ! or / as its own command')
    .option(...JSON_FLAG)
    .action(
      async (
        first: string | undefined,
        rest: string[],
        options: Flags<typeof sendMessage> & { file?: string },
      ) => {
        const { name, words } = await nameAndText(app, first, rest);
        const message = await textArgument(app, words, options.file);
        answer(app, options, await sendMessage(app.ctx, { ...options, name, message }), renderDelivery);
      },
    );
  examples(command, 'muster send sarah "Add a test for the empty cart"');
};
