import { Console } from 'node:console';
import { Option } from 'commander';
import { serveAcp } from '../acp/server.ts';
import type { Choices } from '../coder/settings.ts';
import { AUTONOMIES } from '../config/coder.ts';
import { type Define, examples } from './app.ts';

export const define: Define = (command, { ctx, terminal }) => {
  command
    .description(
      'Serve the built-in agent to an editor, over the Agent Client Protocol on standard input and output. The flags apply to new conversations.',
    )
    .option('--model <provider/name>', 'the model')
    .option('--profile <name>', 'default, read, or a profile from your config')
    .addOption(new Option('--autonomy <level>', 'what it may do unasked').choices(AUTONOMIES))
    .action(async (options: Choices) => {
      const { stdin, stdout, stderr } = terminal.streams;
      // The SDKs log through the console, and one stray line on standard output would break the protocol.
      globalThis.console = new Console(stderr);
      if (stdin.isTTY) terminal.note('Waiting for an ACP client on standard input. Ctrl+C stops.');
      await serveAcp(ctx, stdin, stdout, options);
    });
  examples(command, 'muster acp', 'muster acp --model openai/gpt-5 --autonomy edits');
};
