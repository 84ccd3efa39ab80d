/**
 * This folder serves the built-in agent to an editor over the Agent Client Protocol. This file maps each of
 * the protocol's methods to a conversation, which ACP calls a session.
 */
import { Readable, type Writable } from 'node:stream';
import {
  type AgentContext,
  agent,
  type InitializeResponse,
  MessageTooLargeError,
  ndJsonStream,
  type Stream,
} from '@agentclientprotocol/sdk';
import * as z from 'zod';
import { version } from '../../package.json';
import { MusterError } from '../base/error.ts';
import { listConversations } from '../coder/conversations/store.ts';
import type { Choices } from '../coder/settings.ts';
import { ConversationRegistry } from '../conversation/registry.ts';
import type { Context } from '../fleet/context.ts';
import { realFolder } from './conversation.ts';
import { type Conversations, close, create, reopen, requireOpen } from './conversations.ts';
import { answering } from './errors.ts';
import { promptText } from './prompt-text.ts';
import { changeFor } from './settings.ts';

const GREETING: InitializeResponse = {
  protocolVersion: 1,
  agentInfo: { name: 'muster', version },
  authMethods: [],
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { embeddedContext: true },
    mcpCapabilities: { http: true },
    sessionCapabilities: { list: {}, resume: {}, close: {} },
    _meta: { muster: { methods: ['session/truncate', 'session/rewind', 'session/retry'] } },
  },
};

const id = z.string().min(1).nullish();

/**
 * The parameters of the methods that muster adds to ACP. Clients spell them in camel case or in snake case.
 */
const target = z
  .object({
    sessionId: id,
    session_id: id,
    messageId: id,
    message_id: id,
    userMessageId: id,
    user_message_id: id,
  })
  .transform((given) => ({
    sessionId: given.sessionId ?? given.session_id,
    messageId:
      given.messageId ?? given.message_id ?? given.userMessageId ?? given.user_message_id ?? undefined,
  }))
  .pipe(z.object({ sessionId: z.string(), messageId: z.string().or(z.undefined()) }));

function lineStream(input: Readable, output: Writable): Stream {
  const lines = new WritableStream<Uint8Array>({
    write(line) {
      // JSON allows the line and paragraph separators unescaped, but some clients' line readers split at
      // them.
      const text = Buffer.from(line)
        .toString()
        .replaceAll('\u2028', '\\u2028')
        .replaceAll('\u2029', '\\u2029');
      return new Promise((resolve, reject) =>
        output.write(text, (error) => (error ? reject(error) : resolve())),
      );
    },
  });
  return ndJsonStream(lines, Readable.toWeb(input) as ReadableStream<Uint8Array>);
}

function buildAgent(ctx: Context, conversations: Conversations, defaults: Choices) {
  let takesNotices = false;
  const peer = (client: AgentContext) => ({ ctx, client, takesNotices });
  const app = agent({ name: 'muster' })
    .onRequest('initialize', ({ params }) => {
      takesNotices = Boolean(params.clientCapabilities?.session?.notices);
      return GREETING;
    })
    .onRequest('session/new', ({ params: { cwd, mcpServers }, client }) =>
      answering(async () => {
        const { coder, describe } = await create(conversations, peer(client), {
          ...defaults,
          cwd,
          mcpServers,
        });
        return { sessionId: coder.id, ...describe() };
      }),
    )
    .onRequest('session/load', ({ params, client }) =>
      answering(async () => {
        const { replay, describe } = await reopen(conversations, peer(client), params);
        replay();
        return describe();
      }),
    )
    .onRequest('session/resume', ({ params, client }) =>
      answering(async () => (await reopen(conversations, peer(client), params)).describe()),
    )
    .onRequest('session/list', ({ params: { cwd } }) =>
      answering(() => ({
        sessions: listConversations(ctx.paths, cwd ? realFolder(cwd) : undefined).map(
          ({ id, cwd, title, updatedAt }) => ({ sessionId: id, cwd, title, updatedAt }),
        ),
      })),
    )
    .onRequest('session/close', ({ params }) => answering(() => close(conversations, params.sessionId)))
    .onRequest('session/prompt', ({ params, signal }) =>
      answering(() => {
        const { coder, turn } = requireOpen(conversations, params.sessionId);
        const text = promptText(params.prompt);
        return turn((ask) => coder.prompt(text, ask), signal);
      }),
    )
    .onNotification('session/cancel', ({ params }) => conversations.find(params.sessionId)?.coder.cancel())
    .onRequest('session/set_mode', ({ params }) =>
      answering(async () => {
        await requireOpen(conversations, params.sessionId).configure(changeFor('mode', params.modeId));
      }),
    )
    .onRequest('session/set_config_option', ({ params }) =>
      answering(() =>
        requireOpen(conversations, params.sessionId).configure(changeFor(params.configId, params.value)),
      ),
    );

  // ACP keeps names with an underscore for extensions, and some client libraries can send no others.
  for (const prefix of ['session', '_session']) {
    app
      .onRequest(`${prefix}/truncate`, target, ({ params: { sessionId, messageId } }) =>
        answering(() => {
          if (!messageId) throw new MusterError('usage', 'Name the user message to cut at, as messageId.');
          return requireOpen(conversations, sessionId).truncate(messageId);
        }),
      )
      .onRequest(`${prefix}/rewind`, target, ({ params }) =>
        answering(() => requireOpen(conversations, params.sessionId).rewind(params.messageId)),
      )
      .onRequest(`${prefix}/retry`, target, ({ params, signal }) =>
        answering(() => {
          const { coder, turn } = requireOpen(conversations, params.sessionId);
          return turn((ask) => coder.retry(ask), signal);
        }),
      );
  }
  return app;
}

/** Serves one client until its input ends or `ctx.signal` aborts, then closes its conversations. */
export async function serveAcp(
  ctx: Context,
  input: Readable,
  output: Writable,
  defaults: Choices,
): Promise<void> {
  const ended = new AbortController();
  const conversations: Conversations = new ConversationRegistry();
  const app = buildAgent({ ...ctx, signal: ended.signal }, conversations, defaults);
  const connection = app.connect(lineStream(input, output));
  if (ctx.signal.aborted) connection.close();
  ctx.signal.addEventListener('abort', () => connection.close());
  await connection.closed;
  ended.abort();
  await conversations.closeAll();
  const { reason } = connection.signal;
  if (reason instanceof MessageTooLargeError) throw new MusterError('usage', reason.message);
}
