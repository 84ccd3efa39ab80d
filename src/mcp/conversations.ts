/** How MCP's tools open conversations and take turns in them. */
import pLimit, { type LimitFunction } from 'p-limit';
import { MusterError } from '../base/error.ts';
import { runtimeFor } from '../conversation/coder-runtime.ts';
import { type OpenConversation, openDriven } from '../conversation/open.ts';
import type { ConversationRegistry } from '../conversation/registry.ts';
import type { Context } from '../fleet/context.ts';

type Choices = { model?: string | undefined; profile?: string | undefined };

/** `workDir` is the folder as the client named it, and `calls` queues the client's calls. */
type Entry = OpenConversation & { workDir: string; calls: LimitFunction };

export type Conversations = ConversationRegistry<Entry>;

async function findOrOpen(conversations: Conversations, call: Context, id?: string, choices?: Choices) {
  call.signal.throwIfAborted();
  const known = conversations.find(id);
  if (known?.workDir === call.cwd) return known;
  if (known) {
    throw new MusterError('usage', `The conversation ${id} is open in ${known.workDir}.`, {
      hint: 'give that folder as work_dir',
    });
  }
  return conversations.add(async () => {
    const options = { ...choices, cwd: call.cwd, resume: id, driver: 'an MCP client' };
    const conversation = await openDriven(call, await runtimeFor(call, call.cwd), options);
    return { ...conversation, workDir: call.cwd, calls: pLimit(1) };
  });
}

/** Opens the conversation unless it is open. With no `id`, starts a new one. */
export function getConversation(conversations: Conversations, call: Context, id?: string, choices?: Choices) {
  return conversations.inOrder(id, () => findOrOpen(conversations, call, id, choices));
}

/**
 * Runs `work` after that of earlier calls, and cancels it with the call. The coder has a queue too, but cancels
 * all of it at once, and one call's cancellation must not end another's turn.
 */
export async function inTurn<T>(
  conversations: Conversations,
  call: Context,
  { id, ...choices }: Choices & { id: string | undefined },
  work: (conversation: OpenConversation) => Promise<T>,
): Promise<T> {
  const conversation = await getConversation(conversations, call, id, choices);
  const { coder, calls, cancel } = conversation;
  function checkWanted(): void {
    call.signal.throwIfAborted();
    if (conversations.find(coder.id) !== conversation)
      throw new MusterError(
        'interrupted',
        `The conversation ${coder.id} was closed before this call's turn.`,
      );
  }
  if (calls.activeCount > 0) call.progress('Waiting for the turn before');
  return calls(async () => {
    checkWanted();
    if (id !== undefined && (choices.model ?? choices.profile) !== undefined)
      await conversation.configure(choices);
    checkWanted();
    call.signal.addEventListener('abort', cancel);
    return work(conversation).finally(() => call.signal.removeEventListener('abort', cancel));
  });
}

/** A stored conversation is opened first, so that it can be archived and so that a wrong id is reported. */
export function closeConversation(conversations: Conversations, call: Context, id: string, archive: boolean) {
  return conversations.inOrder(id, async () => {
    await findOrOpen(conversations, call, id);
    await conversations.remove(id, { archive });
  });
}
