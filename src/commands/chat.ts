import path from 'node:path';
import { MusterError } from '../base/error.ts';
import { shellWord } from '../base/text/words.ts';
import { runChat } from '../chat/chat.ts';
import { hasModel } from '../chat/commands/key.ts';
import { openConversations } from '../chat/current-conversation.ts';
import { type App, type Define, examples } from './app.ts';
import { addCoderOptions, type CoderFlags, DIRECTORY_FLAG } from './coder-options.ts';

type Options = CoderFlags & { directory?: string };

async function chat({ ctx, terminal }: App, first: string, options: Options): Promise<void> {
  const { stdin, stdout } = terminal.streams;
  if (!stdin.isTTY || !stdout.isTTY)
    throw new MusterError('usage', 'The chat needs a terminal.', {
      hint: 'without one, use: muster ask TEXT',
    });
  const cwd = path.resolve(ctx.cwd, options.directory ?? '.');
  const conversations = await openConversations(ctx, { ...options, cwd });
  try {
    const needsKey = !hasModel(conversations.current);
    const onReady = (submit: (text: string) => void) => {
      if (first.trim() !== '') submit(first);
      if (needsKey) submit('/key');
    };
    await runChat({ ctx, terminal, conversations, onReady });
  } finally {
    await conversations.close();
  }
  const { coder } = conversations.current;
  const where = options.directory === undefined ? '' : ` -C ${shellWord(coder.cwd)}`;
  if (coder.messages.length > 0) terminal.note(`To go on: muster chat${where} --resume ${coder.id}`);
}

export const define: Define = (command, app) => {
  addCoderOptions(command)
    .description('Talk with the built-in agent. In a git repository it leads workers. Type /help there.')
    .argument('[text...]', 'a first message')
    .option(...DIRECTORY_FLAG)
    .action((words: string[], options: Options) => chat(app, words.join(' '), options));
  examples(command, 'muster chat', 'muster chat --mode plan "How would you add coupons to the cart?"');
};
