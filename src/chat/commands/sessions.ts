/** Commands that open, name and hide conversations. */
import { MusterError } from '../../base/error.ts';
import { count } from '../../base/words.ts';
import { archiveConversation, listConversations } from '../../coder/conversations/store.ts';
import { formatCost, formatTokens } from '../../ui/usage.ts';
import { requireIdle } from '../current-conversation.ts';
import { aligned, type Scene, type SlashCommand } from './command.ts';

const localTime = (iso: string) =>
  new Date(iso).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });

async function pickConversation({ ctx, live, screen }: Scene, title: string): Promise<string | undefined> {
  const choices = listConversations(ctx.paths, live.coder.cwd).map(({ id, title, updatedAt }) => ({
    label: title,
    detail: `${id === live.coder.id ? 'this one' : localTime(updatedAt)}  ${id}`,
    value: id,
  }));
  if (choices.length > 0) return screen.pick(title, choices);
  screen.say('This folder has no saved conversation yet.');
  return undefined;
}

async function resume(scene: Scene, typed: string): Promise<void> {
  const id = typed || (await pickConversation(scene, 'Resume a conversation'));
  if (id === scene.live.coder.id) scene.screen.say('That is this conversation.');
  else if (id) await scene.conversations.switchTo({ resume: id });
}

export async function startNew({ conversations, live, screen }: Scene, profile?: string): Promise<void> {
  await conversations.switchTo(profile === undefined ? {} : { profile });
  const { id, title } = live.coder;
  screen.say(title ? `This is a new conversation. To go back: /resume ${id}` : 'This is a new conversation.');
}

async function hide({ ctx, conversations, live, screen }: Scene, id: string | undefined): Promise<void> {
  if (id === undefined) return;
  if (id === live.coder.id) await conversations.switchTo({}, { archive: true });
  else await archiveConversation(ctx.paths, id);
  screen.say(`The conversation is hidden from lists, and still stored. To get it back: /resume ${id}`);
}

function describe({ live, screen }: Scene): void {
  const { id, title, cwd, model, profile, mode, autonomy, usage, context } = live.view().status;
  const sent = live.coder.messages.filter(({ role }) => role === 'user').length;
  const rows = [
    ['id', id],
    ['folder', cwd],
    ['model', model || 'none yet'],
    ['profile', profile],
    ['mode', mode],
    ['autonomy', autonomy],
    ['sent', count(sent, 'message')],
    ['tokens', `${formatTokens(usage.inputTokens)} in, ${formatTokens(usage.outputTokens)} out`],
    ['cost', formatCost(usage.costUsd)],
    ['context', context ? `${formatTokens(context.used)} of ${formatTokens(context.limit)}` : '?'],
  ] as const;
  screen.say(aligned(rows), { title: title || 'New conversation' });
}

async function rename({ live, screen }: Scene, typed: string): Promise<void> {
  const title = typed || (await screen.ask('A title for this conversation'));
  if (title === undefined) return;
  if (title.trim() === '') throw new MusterError('usage', 'The title is empty, so nothing was changed.');
  live.rename(title);
  screen.say(`Renamed to: ${live.coder.title}`);
}

export const SESSION_COMMANDS: SlashCommand[] = [
  { name: 'new', summary: 'Start a new conversation', run: (scene) => startNew(scene) },
  {
    name: 'resume',
    args: '[id]',
    summary: 'Go on with a saved conversation',
    run(scene, id) {
      if (id !== scene.live.coder.id) requireIdle(scene.live);
      return resume(scene, id);
    },
  },
  { name: 'sessions', summary: "List this folder's conversations", run: resume },
  {
    name: 'session',
    args: '[id]',
    summary: 'Describe this conversation, or open another',
    run: (scene, id) => (id ? resume(scene, id) : describe(scene)),
  },
  { name: 'rename', args: '[title]', summary: 'Give this conversation a title', run: rename },
  {
    name: 'close',
    args: '[id]',
    summary: 'Hide this conversation, or another',
    run: (scene, id) => hide(scene, id || scene.live.coder.id),
  },
  {
    name: 'delete',
    args: '[id]',
    summary: 'Pick a conversation to hide',
    run: async (scene, id) => hide(scene, id || (await pickConversation(scene, 'Hide a conversation'))),
  },
];
