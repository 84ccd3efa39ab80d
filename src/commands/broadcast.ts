import { broadcastMessage } from '../fleet/messages/send.ts';
import { renderDelivery } from '../ui/reports.ts';
import { answer, type Define, examples, type Flags, JSON_FLAG, problemsOf, reportProblems } from './app.ts';
import { textArgument } from './text-argument.ts';

export const define: Define = (command, app) => {
  command
    .argument('[message...]', 'what to tell them')
    .option('--file <path>', 'read the message from a file, or from standard input with -')
    .option('--raw', 'let the program take a leading ! or / as its own command')
    .option(...JSON_FLAG)
    .action(async (words: string[], options: Flags<typeof broadcastMessage> & { file?: string }) => {
      const message = await textArgument(app, words, options.file);
      const deliveries = await broadcastMessage(app.ctx, { ...options, message });
      answer(app, options, deliveries, () => deliveries.flatMap(renderDelivery));
      reportProblems(app, problemsOf(deliveries));
    });
  examples(command, 'muster broadcast "Run the linter before you finish"');
};
