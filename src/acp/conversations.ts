/** ACP's rules for opening, reopening and closing the conversations of one client. */
import { isDeepStrictEqual } from 'node:util';
import type { McpServer } from '@agentclientprotocol/sdk';
import { hasConversation } from '../coder/conversations/store.ts';
import type { ConversationRegistry } from '../conversation/registry.ts';
import { type Conversation, type Opening, openConversation, type Peer, realFolder } from './conversation.ts';
import { notFound } from './errors.ts';

export type Conversations = ConversationRegistry<Conversation>;

type Reopening = { sessionId: string; cwd: string; mcpServers?: McpServer[] };

export function requireOpen(conversations: Conversations, id: string): Conversation {
  const conversation = conversations.find(id);
  if (!conversation) throw notFound(id, `The conversation ${id} is not open. Load or resume it first.`);
  return conversation;
}

export function create(conversations: Conversations, peer: Peer, opening: Opening): Promise<Conversation> {
  return conversations.inOrder(undefined, () => conversations.add(() => openConversation(peer, opening)));
}

/** A conversation that is open already stays open, unless the client now names other MCP servers for it. */
export function reopen(
  conversations: Conversations,
  peer: Peer,
  { sessionId, cwd, mcpServers = [] }: Reopening,
): Promise<Conversation> {
  return conversations.inOrder(sessionId, async () => {
    const current = conversations.find(sessionId);
    const folder = realFolder(cwd);
    const exists = current
      ? current.coder.cwd === folder
      : hasConversation(peer.ctx.paths, folder, sessionId);
    if (!exists) throw notFound(sessionId, `There is no conversation ${sessionId} in ${cwd}.`);
    if (current && isDeepStrictEqual(current.mcpServers, mcpServers)) return current;
    await conversations.remove(sessionId);
    return conversations.add(() => openConversation(peer, { cwd, mcpServers, resume: sessionId }));
  });
}

export function close(conversations: Conversations, id: string): Promise<void> {
  return conversations.inOrder(id, () => conversations.remove(requireOpen(conversations, id).coder.id));
}
