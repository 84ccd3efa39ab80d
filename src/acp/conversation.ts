import fs from 'node:fs';
import path from 'node:path';
import type { AgentContext, McpServer, PromptResponse, SessionUpdate } from '@agentclientprotocol/sdk';
import { ignoring, MusterError, problemText } from '../base/error.ts';
import type { Asker, TurnResult } from '../coder/events.ts';
import { listModels } from '../coder/models/list.ts';
import { type Choices, usableProfiles } from '../coder/settings.ts';
import { runtimeFor } from '../conversation/coder-runtime.ts';
import { openDriven } from '../conversation/open.ts';
import type { Context } from '../fleet/context.ts';
import { requestError } from './errors.ts';
import { askerFor } from './permission.ts';
import { modesOf, optionsOf } from './settings.ts';
import { suppliedTools } from './supplied-tools.ts';
import { liveUpdates, noticeUpdates, replayUpdates } from './updates.ts';

/** The client's end of the connection. `ctx.signal` aborts when the client has gone. */
export type Peer = { ctx: Context; client: AgentContext; takesNotices: boolean };

export type Opening = Choices & { cwd: string; resume?: string; mcpServers: McpServer[] };

export type Conversation = Awaited<ReturnType<typeof openConversation>>;

const STOP_REASONS = {
  end: 'end_turn',
  cancelled: 'cancelled',
  length: 'max_tokens',
  refusal: 'refusal',
  budget: 'max_turn_requests',
} as const;

export function realFolder(cwd: string): string {
  if (!path.isAbsolute(cwd)) throw new MusterError('usage', `cwd must be an absolute path, not ${cwd}.`);
  const real = ignoring(['ENOENT', 'ENOTDIR'], () => fs.realpathSync.native(cwd));
  if (!real || !fs.statSync(real).isDirectory()) throw new MusterError('usage', `${cwd} is not a folder.`);
  return real;
}

/**
 * Opens a conversation whose events are sent to the client, and whose permission requests the client answers.
 */
export async function openConversation(
  { ctx, client, takesNotices }: Peer,
  { mcpServers, ...opening }: Opening,
) {
  const cwd = realFolder(opening.cwd);
  const runtime = await runtimeFor(ctx, cwd);
  const [supplied, models] = await Promise.all([
    suppliedTools(runtime, cwd, mcpServers, ctx.signal),
    // The list of models only fills a menu, so a failure to get it must not stop the conversation.
    listModels(runtime).catch(() => []),
  ]);
  const open = async () => {
    ctx.signal.throwIfAborted();
    return openDriven(ctx, runtime, { ...opening, cwd, extraTools: supplied.tools, driver: 'an ACP client' });
  };
  const conversation = await open().catch(async (error) => {
    await supplied.close();
    throw error;
  });
  const { coder, cancel } = conversation;
  const sessionId = coder.id;
  const menus = {
    models: models.map(({ id }) => id),
    profiles: usableProfiles(runtime).map(([name]) => name),
  };
  const ask = askerFor(client, sessionId, cwd);
  const describe = () => ({
    modes: modesOf(coder.settings),
    configOptions: optionsOf(coder.settings, menus),
  });

  /**
   * Sends updates without waiting. The SDK writes in order, so a reply follows every update that was sent
   * before it. Errors are ignored here, because a failed write ends the connection.
   */
  function send(updates: SessionUpdate[]): void {
    for (const update of updates) client.notify('session/update', { sessionId, update }).catch(() => {});
  }
  const warn = (text: string) => send(noticeUpdates(text, 'warning', takesNotices));

  for (const warning of supplied.warnings) ctx.warn(warning);
  let title = coder.title;
  coder.on((event) => {
    // The warnings wait for the first turn, because a client drops updates for a session id that it has not
    // been told yet.
    if (event.type === 'turn-start') supplied.warnings.splice(0).forEach(warn);
    send(liveUpdates(event, cwd, takesNotices));
    if (coder.title === title) return;
    title = coder.title;
    send([{ sessionUpdate: 'session_info_update', title }]);
  });

  async function turn(
    begin: (ask: Asker) => Promise<TurnResult>,
    signal: AbortSignal,
  ): Promise<PromptResponse> {
    signal.addEventListener('abort', cancel);
    const { stop, messageId, usage, denied, problem } = await conversation
      .drive(begin, ask)
      .finally(() => signal.removeEventListener('abort', cancel));
    const _meta = { userMessageId: messageId, usage, denied };
    if (stop === 'error')
      throw requestError(problem ?? { kind: 'failed', message: 'The turn failed.' }, _meta);
    if (problem) warn(problemText(problem));
    return { stopReason: STOP_REASONS[stop], _meta };
  }

  return {
    coder,
    mcpServers,
    describe,
    turn,
    truncate: conversation.undo,
    rewind: conversation.rewind,
    replay: () => send(replayUpdates(coder.messages, cwd)),
    async configure(change: Choices) {
      const before = coder.settings.autonomy;
      await conversation.configure(change);
      const { configOptions, modes } = describe();
      if (modes.currentModeId !== before)
        send([{ sessionUpdate: 'current_mode_update', currentModeId: modes.currentModeId }]);
      send([{ sessionUpdate: 'config_option_update', configOptions }]);
      return { configOptions };
    },
    close: () => conversation.close().finally(supplied.close),
  };
}
