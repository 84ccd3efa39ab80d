/** Commands that open, name and hide conversations. */
import { MusterError } from '../../base/error.ts';
import { count } from '../../base/text/words.ts';
import { archiveConversation, listConversations } from '../../coder/conversations/store.ts';
import { formatCost, formatTokens } from '../../ui/usage.ts';
import { requireIdle } from '../current-conversation.ts';
import { aligned, type Invocation, type SlashCommand } from './command.ts';

const localTime = (iso: string) =>
  new Date(iso).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });

async function pickConversation(
  { ctx, conversation, screen }: Invocation,
  title: string,
): Promise<string | undefined> {
  const choices = listConversations(ctx.paths, conversation.coder.cwd).map(({ id, title, updatedAt }) => ({
    label: title,
    detail: `${id === conversation.coder.id ? 'this one' : localTime(updatedAt)}  ${id}`,
    value: id,
  }));
  if (choices.length > 0) return screen.pick(title, choices);
  screen.say('This folder has no saved conversation yet.');
  return undefined;
}

async function resume(invocation: Invocation, typed: string): Promise<void> {
  const id = typed || (await pickConversation(invocation, 'Resume a conversation'));
  if (id === invocation.conversation.coder.id) invocation.screen.say('That is this conversation.');
  else if (id) await invocation.conversations.switchTo({ resume: id });
}

export async function startNew(
  { conversations, conversation, screen }: Invocation,
  profile?: string,
): Promise<void> {
  await conversations.switchTo(profile === undefined ? {} : { profile });
  const { id, title } = conversation.coder;
  screen.say(title ? `This is a new conversation. To go back: /resume ${id}` : 'This is a new conversation.');
}

async function hide(
  { ctx, conversations, conversation, screen }: Invocation,
  id: string | undefined,
): Promise<void> {
  if (id === undefined) return;
  if (id === conversation.coder.id) await conversations.switchTo({}, { archive: true });
  else await archiveConversation(ctx.paths, id);
  screen.say(`The conversation is hidden from lists, and still stored. To get it back: /resume ${id}`);
}

function describe({ conversation, screen }: Invocation): void {
  const { id, title, cwd, model, profile, mode, autonomy, usage, context } = conversation.view().status;
  const sent = conversation.coder.messages.filter(({ role }) => role === 'user').length;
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

async function rename({ conversation, screen }: Invocation, typed: string): Promise<void> {
  const title = typed || (await screen.ask('A title for this conversation'));
  if (title === undefined) return;
  if (title.trim() === '') throw new MusterError('usage', 'The title is empty, so nothing was changed.');
  conversation.rename(title);
  screen.say(`Renamed to: ${conversation.coder.title}`);
}

export const SESSION_COMMANDS: SlashCommand[] = [
  { name: 'new', summary: 'Start a new conversation', run: (invocation) => startNew(invocation) },
  {
    name: 'resume',
    args: '[id]',
    summary: 'Go on with a saved conversation',
    run(invocation, id) {
      if (id !== invocation.conversation.coder.id) requireIdle(invocation.conversation);
      return resume(invocation, id);
    },
  },
  { name: 'sessions', summary: "List this folder's conversations", run: resume },
  {
    name: 'session',
    args: '[id]',
    summary: 'Describe this conversation, or open another',
    run: (invocation, id) => (id ? resume(invocation, id) : describe(invocation)),
  },
  { name: 'rename', args: '[title]', summary: 'Give this conversation a title', run: rename },
  {
    name: 'close',
    args: '[id]',
    summary: 'Hide this conversation, or another',
    run: (invocation, id) => hide(invocation, id || invocation.conversation.coder.id),
  },
  {
    name: 'delete',
    args: '[id]',
    summary: 'Pick a conversation to hide',
    run: async (invocation, id) =>
      hide(invocation, id || (await pickConversation(invocation, 'Hide a conversation'))),
  },
];
