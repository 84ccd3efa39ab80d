/** Commands that change what the conversation holds. */
import { MusterError } from '../../base/error.ts';
import { count, listed } from '../../base/text/words.ts';
import { toTitle } from '../../coder/conversations/store.ts';
import type { OpenConversation } from '../../conversation/open.ts';
import { requireIdle } from '../current-conversation.ts';
import type { Invocation, SlashCommand } from './command.ts';

const PICK = 'pick';

const sentIn = (conversation: OpenConversation) =>
  conversation.coder.messages.filter(({ role }) => role === 'user');

/**
 * Gives the id of one of the user's messages. `typed` counts back from the latest, which is 1; if it is
 * empty, the user picks.
 */
async function chooseMessage({ conversation, screen }: Invocation, typed: string, title: string) {
  const sent = sentIn(conversation).reverse();
  if (sent.length === 0) throw new MusterError('usage', 'This conversation has no message yet.');
  if (typed === '') {
    const choices = sent.map(({ id, text }, n) => ({ label: toTitle(text), detail: `${n + 1}`, value: id }));
    return screen.pick(title, choices);
  }
  const message = /^\d+$/.test(typed) ? sent[Number(typed) - 1] : undefined;
  if (message) return message.id;
  throw new MusterError('usage', `Give a number from 1, your latest message, to ${sent.length}.`);
}

/**
 * Puts the first of the dropped messages in the composer, and returns a sentence that says how many were
 * dropped.
 */
function giveBack({ conversation, screen }: Invocation, before: ReturnType<typeof sentIn>): string {
  const gone = before.slice(sentIn(conversation).length);
  if (gone[0]) screen.giveBack(gone[0].text);
  return `Took back ${count(gone.length, 'message')} of yours.`;
}

async function undo(invocation: Invocation, typed: string): Promise<void> {
  const { conversation, screen } = invocation;
  requireIdle(conversation);
  const id = await chooseMessage(invocation, typed, 'Take back a message, and all after it');
  if (id === undefined) return;
  requireIdle(conversation);
  const before = sentIn(conversation);
  await conversation.undo(id);
  screen.say(`${giveBack(invocation, before)} No file was changed.`);
}

async function rewind(invocation: Invocation, typed: string): Promise<void> {
  const { conversation, screen } = invocation;
  requireIdle(conversation);
  const id =
    typed && (await chooseMessage(invocation, typed === PICK ? '' : typed, 'Rewind to before a message'));
  if (id === undefined) return;
  requireIdle(conversation);
  const before = sentIn(conversation);
  const { restored, kept, terminals } = await conversation.rewind(id || undefined);
  const lines = [
    `Rewound. ${giveBack(invocation, before)}`,
    restored.length > 0 ? `Restored: ${listed(restored)}.` : 'No file was restored.',
    kept.length > 0 && `Kept, since edited by others: ${listed(kept)}.`,
    terminals > 0 && `Ended ${count(terminals, 'terminal')}.`,
  ];
  screen.say(lines.filter(Boolean).join('\n'));
}

export const MESSAGE_COMMANDS: SlashCommand[] = [
  { name: 'undo', args: '[n]', summary: 'Take back a message and all after it', run: undo },
  { name: 'rewind', args: `[n|${PICK}]`, summary: 'Undo, and put the files back too', run: rewind },
  {
    name: 'retry',
    summary: 'Go on with a cancelled or failed turn',
    async run({ conversation }) {
      requireIdle(conversation);
      await conversation.retry();
    },
  },
  {
    name: 'compact',
    summary: 'Summarise the conversation to free context',
    async run({ conversation, screen }) {
      screen.say((await conversation.compact()).summary, { title: 'Summary' });
    },
  },
];
