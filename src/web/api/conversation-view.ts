/** Shows one conversation to a page: from its socket while it is open somewhere, and from its log while it isn't. */
import { poll } from '../../base/poll.ts';
import { NO_USAGE } from '../../coder/conversations/log.ts';
import { readConversation, titleOf } from '../../coder/conversations/store.ts';
import { itemsOf } from '../../coder/view-items.ts';
import { readConversationOf } from '../../fleet/sandbox/builtin.ts';
import { follow } from '../../socket/socket.ts';
import type { Status, View } from '../../socket/view.ts';
import { watchTeam } from '../../team/watch-team.ts';
import { findLogs, listOpen, listSandboxed } from './conversation-list.ts';
import type { WebContext } from './define.ts';
import type { ConversationUpdate } from './protocol.ts';
import { insideRoots, outsideRoots } from './scope.ts';

type Send = (update: ConversationUpdate) => void;

const TICK_MS = 300;

export const socketOf = (ctx: WebContext, id: string) => listOpen(ctx).find((each) => each.id === id)?.socket;

/** A sandboxed agent writes its own log, so the folder that the log names is not believed. */
function readAnywhere(ctx: WebContext, id: string) {
  const agent = listSandboxed(ctx).find((each) => each.id === id)?.agent;
  if (!agent) return readConversation(ctx.paths, id);
  const { header, thread } = readConversationOf(ctx, agent, id);
  return { header: { ...header, cwd: agent.checkout }, thread };
}

/** Reads a conversation that the page may see: an open one in any folder, or a stored one inside the roots. */
export function readPermitted(ctx: WebContext, id: string) {
  const conversation = readAnywhere(ctx, id);
  const { cwd } = conversation.header;
  if (!socketOf(ctx, id) && !insideRoots(ctx.roots, cwd)) throw outsideRoots(ctx.roots, cwd);
  return conversation;
}

function storedView(ctx: WebContext, id: string): View {
  const { header, thread } = readPermitted(ctx, id);
  const { model = '', profile = 'default', autonomy = 'ask', mode = 'build' } = thread.settings;
  const status: Status = {
    id,
    cwd: header.cwd,
    title: titleOf(thread),
    model,
    profile,
    autonomy,
    mode,
    usage: thread.usage ?? NO_USAGE,
    context: null,
    isBusy: false,
    step: '',
    queued: [],
    requests: [],
    team: [],
    pages: 0,
  };
  return { status, items: itemsOf(thread) };
}

/**
 * Shows a stored conversation, without locking it, until it is opened or its log changes. Its workers may still be
 * running, so they are watched. `unreachable` is a socket that has already failed, and doesn't count as an opening.
 */
async function showStored(ctx: WebContext, id: string, send: Send, unreachable?: string): Promise<void> {
  const versionNow = () => findLogs(ctx.paths, id)[0]?.version;
  const version = versionNow();
  const { status, items } = storedView(ctx, id);
  send({ type: 'reset', status, items, holder: null });
  const stopping = new AbortController();
  const watching = watchTeam(
    { ...ctx, signal: stopping.signal },
    { cwd: status.cwd, conversation: id },
    ({ members, requests }) => send({ type: 'status', status: { ...status, team: members, requests } }),
  );
  const hasChanged = () => versionNow() !== version || (socketOf(ctx, id) ?? unreachable) !== unreachable;
  try {
    await poll(hasChanged, { everyMs: TICK_MS, signal: ctx.signal });
  } finally {
    stopping.abort();
    await watching;
  }
}

export async function watchConversation(ctx: WebContext, id: string, send: Send): Promise<void> {
  while (!ctx.signal.aborted) {
    const socket = socketOf(ctx, id);
    const holder = ctx.conversations.has(id) ? 'server' : 'terminal';
    // A socket that breaks off belongs to a process that has ended, so the log is shown instead.
    if (socket)
      await follow(socket, (update) => send(update.type === 'reset' ? { ...update, holder } : update), {
        signal: ctx.signal,
        isPage: true,
      }).catch(() => {});
    if (!ctx.signal.aborted) await showStored(ctx, id, send, socket);
  }
}
