/** Reaches a built-in worker's conversation: over its socket while it runs, and from its log at any time. */

import { BUILTIN } from '../agents/programs/builtin.ts';
import { MusterError } from '../base/error.ts';
import { emptyThread, type Thread } from '../coder/conversations/log.ts';
import type { PermissionAnswer } from '../coder/events.ts';
import { conversationOf } from '../fleet/agent/adapter-records.ts';
import { findAgent } from '../fleet/agent/find.ts';
import type { Context } from '../fleet/context.ts';
import { toFeedStatus } from '../fleet/feed/update.ts';
import { answerAgent } from '../fleet/messages/approve-deny.ts';
import { readConversationOf } from '../fleet/sandbox/builtin.ts';
import { readAgentStatus } from '../fleet/status/read-status.ts';
import { call, follow } from '../socket/socket.ts';
import { applyUpdate, type View } from '../socket/view.ts';
import type { Agent } from '../state/record.ts';

export const isBuiltin = ({ program }: Agent) => program.adapter === BUILTIN;

export function storedThread(ctx: Context, worker: Agent): Thread {
  const id = conversationOf(ctx, worker);
  return id === undefined ? emptyThread() : readConversationOf(ctx, worker, id).thread;
}

/**
 * Calls `onView` at each change. It resolves when the socket closes or can't be reached, which is usual as a
 * worker ends.
 */
export function followView(socket: string, onView: (view: View) => void, signal: AbortSignal): Promise<void> {
  let view: View | undefined;
  return follow(
    socket,
    (update) => {
      view = applyUpdate(view, update);
      if (view) onView(view);
    },
    { signal },
  ).catch(() => {});
}

/**
 * Allows a request, and others of its categories, for the rest of the worker's conversation. Only a built-in
 * worker can take this answer.
 */
async function allowForConversation(ctx: Context, name: string, id: string): Promise<void> {
  const worker = await readAgentStatus(ctx, await findAgent(ctx, name));
  if (worker.request?.id !== id)
    throw new MusterError('failed', `That request of ${name}'s is no longer open.`);
  const { socket } = toFeedStatus(worker);
  if (!socket) throw new MusterError('usage', `${name}'s requests can only be allowed once.`);
  await call(socket, { type: 'answer', request: String(worker.request.serial), answer: 'conversation' });
}

/** Answers a worker's request `id`, whether or not its lead is open. */
export async function answerWorker(ctx: Context, name: string, id: string, given: PermissionAnswer) {
  if (given === 'conversation') return allowForConversation(ctx, name, id);
  await answerAgent(ctx, { name, request: id, answer: given === 'deny' ? 'deny' : 'approve' });
}
