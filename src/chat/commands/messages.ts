/** Commands that change what the conversation holds. */
import { MusterError } from '../../base/error.ts';
import { count, listed } from '../../base/words.ts';
import { toTitle } from '../../coder/conversations/store.ts';
import type { OpenConversation } from '../../conversation/open.ts';
import { requireIdle } from '../current-conversation.ts';
import type { Scene, SlashCommand } from './command.ts';

const PICK = 'pick';

const sentIn = (live: OpenConversation) => live.coder.messages.filter(({ role }) => role === 'user');

/** `typed` counts back from the latest, which is 1. */
async function chooseMessage({ live, screen }: Scene, typed: string, title: string) {
  const sent = sentIn(live).reverse();
  if (sent.length === 0) throw new MusterError('usage', 'This conversation has no message yet.');
  if (typed === '') {
    const choices = sent.map(({ id, text }, n) => ({ label: toTitle(text), detail: `${n + 1}`, value: id }));
    return screen.pick(title, choices);
  }
  const message = /^\d+$/.test(typed) ? sent[Number(typed) - 1] : undefined;
  if (message) return message.id;
  throw new MusterError('usage', `Give a number from 1, your latest message, to ${sent.length}.`);
}

/** Puts the first of the messages that went back in the composer, and says how many went. */
function giveBack({ live, screen }: Scene, before: ReturnType<typeof sentIn>): string {
  const gone = before.slice(sentIn(live).length);
  if (gone[0]) screen.giveBack(gone[0].text);
  return `Took back ${count(gone.length, 'message')} of yours.`;
}

async function undo(scene: Scene, typed: string): Promise<void> {
  const { live, screen } = scene;
  requireIdle(live);
  const id = await chooseMessage(scene, typed, 'Take back a message, and all after it');
  if (id === undefined) return;
  requireIdle(live);
  const before = sentIn(live);
  await live.undo(id);
  screen.say(`${giveBack(scene, before)} No file was changed.`);
}

async function rewind(scene: Scene, typed: string): Promise<void> {
  const { live, screen } = scene;
  requireIdle(live);
  const id = typed && (await chooseMessage(scene, typed === PICK ? '' : typed, 'Rewind to before a message'));
  if (id === undefined) return;
  requireIdle(live);
  const before = sentIn(live);
  const { restored, kept, terminals } = await live.rewind(id || undefined);
  const lines = [
    `Rewound. ${giveBack(scene, before)}`,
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
    async run({ live }) {
      requireIdle(live);
      await live.retry();
    },
  },
  {
    name: 'compact',
    summary: 'Summarise the conversation to free context',
    async run({ live, screen }) {
      screen.say((await live.compact()).summary, { title: 'Summary' });
    },
  },
];
