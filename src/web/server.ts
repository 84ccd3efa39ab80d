/**
 * This folder is `muster web`. The files here are the HTTP server: its guards, its streams of updates and its process.
 * `api/` holds what the routes do, and `page/` the application that runs in the browser.
 */
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { finished } from 'node:stream/promises';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import { WebSocketServer } from 'ws';
import { type ErrorKind, toProblem } from '../base/error.ts';
import type { Context } from '../fleet/context.ts';
import { holdConversations } from './api/conversations.ts';
import type { Call, WebContext } from './api/define.ts';
import { CALLS, TOPICS } from './api/index.ts';
import { holdJudgements } from './api/judgements.ts';
import { type Reply, SUBPROTOCOL } from './api/protocol.ts';
import { createScope } from './api/scope.ts';
import { COMMON_HEADERS, loadAssets } from './assets.ts';
import { readBody, TooLarge } from './body.ts';
import { checkCaller, checkHost, LOOPBACK_NAMES } from './guards.ts';
import { createHub } from './hub.ts';
import { type Asking, askingSchema, wantedSchema } from './requests.ts';
import { streamToResponse, streamToSocket } from './streams.ts';

type WebOptions = { address: string; port: number; token: string; roots: string[]; names?: string[] };

const MAX_SUBSCRIBE_BYTES = 256 * 1024;
const MAX_CONNECTIONS = 256;
/** A server that is closing waits this long for a client to read its reply. */
const REPLY_GRACE_MS = 2000;

const STATUSES = {
  usage: 400,
  conflict: 409,
  check: 422,
  failed: 422,
  timeout: 504,
  interrupted: 503,
} as const satisfies Record<ErrorKind, number>;

const NOT_FOUND = { problem: { kind: 'usage', message: 'There is nothing at this address.' } };

/** Serves until `close`. Everything under /api needs the token; the page's own files hold no secret. */
export async function serveWeb(ctx: Context, { address, port, token, roots, ...options }: WebOptions) {
  const names = [...LOOPBACK_NAMES, ...(options.names ?? [])];
  const calls = new Map<string, Call>(Object.entries(CALLS));
  const asset = loadAssets();
  const folderOf = createScope(ctx, roots);
  const quiet = { ...ctx, attended: false, progress() {} };
  const conversations = holdConversations(quiet);
  const judgements = holdJudgements();
  const contextFor = (name: string, { cwd }: Asking): WebContext => ({
    ...quiet,
    cwd: folderOf(name, cwd),
    roots,
    conversations,
    judgements,
  });
  // A topic reads the same things again and again, so it would repeat each warning without end.
  const hub = createHub(TOPICS, (wanted) => ({ ...contextFor(wanted.topic, wanted), warn() {} }));
  const running = new Set<Promise<unknown>>();

  async function perform(name: string, call: Call, asking: Asking): Promise<Reply> {
    const warnings: string[] = [];
    try {
      const here = { ...contextFor(name, asking), warn: (message: string) => void warnings.push(message) };
      return { result: (await call(here, (asking.input ?? {}) as never)) ?? null, warnings };
    } catch (error) {
      return { problem: toProblem(error), warnings };
    }
  }

  const app = new Hono<{ Bindings: HttpBindings }>()
    .use(async (c, next) => {
      const { headers } = c.env.incoming;
      for (const header of Object.entries(COMMON_HEADERS)) c.env.outgoing.setHeader(...header);
      const isAsset = c.req.method === 'GET' && !c.req.path.startsWith('/api');
      const refusal = isAsset ? checkHost(headers, names) : checkCaller(headers, token, names);
      if (refusal?.status === 401) c.header('www-authenticate', 'Bearer');
      return refusal ? c.json({ problem: refusal.problem }, refusal.status) : next();
    })
    .post('/api/token', (c) => c.json({}))
    .post('/api/events', async (c) => {
      streamToResponse(hub, c.env.outgoing, await readBody(c.env.incoming, wantedSchema));
      return RESPONSE_ALREADY_SENT;
    })
    .post('/api/:call', async (c) => {
      const name = c.req.param('call');
      const call = calls.get(name);
      if (!call) return c.notFound();
      const performing = perform(name, call, await readBody(c.env.incoming, askingSchema));
      const answering = performing
        .then(() => finished(c.env.outgoing, { signal: AbortSignal.timeout(REPLY_GRACE_MS) }))
        .catch(() => {})
        .finally(() => running.delete(answering));
      running.add(answering);
      const reply = await performing;
      return Response.json(reply, { status: 'problem' in reply ? STATUSES[reply.problem.kind] : 200 });
    })
    .get('*', (c) => asset(c.req.path) ?? c.notFound())
    .notFound((c) => c.json(NOT_FOUND, 404))
    .onError((error, c) => {
      const problem = toProblem(error);
      return c.json({ problem }, error instanceof TooLarge ? 413 : STATUSES[problem.kind]);
    });

  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_SUBSCRIBE_BYTES,
    handleProtocols: () => SUBPROTOCOL,
  });
  // The models' SDKs run in this process too, so Hono must leave Node's global Request and Response alone.
  const server = http.createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  server.maxConnections = MAX_CONNECTIONS;
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => {});
    const status =
      checkCaller(request.headers, token, names)?.status ?? (request.url === '/api/socket' ? 0 : 404);
    if (status)
      socket.end(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`, () =>
        socket.destroy(),
      );
    else sockets.handleUpgrade(request, socket, head, (accepted) => streamToSocket(hub, accepted));
  });
  await once(server.listen(port, address), 'listening');

  return {
    port: (server.address() as AddressInfo).port,
    async close(): Promise<void> {
      server.close();
      await Promise.all([...running, conversations.closeAll()]);
      // A connection that was busy has stayed open, and may have brought another call.
      while (running.size > 0) await Promise.all(running);
      for (const socket of sockets.clients) socket.terminate();
      server.closeAllConnections();
    },
  };
}
