/** The service's end of its socket. fleet/service/client.ts has the other end, and describes what is sent. */
import { once } from 'node:events';
import net from 'node:net';
import * as z from 'zod';
import { toProblem } from '../base/error.ts';
import { parseJson, removeAll } from '../base/files.ts';
import { onLines } from '../base/text/lines.ts';
import type { Context } from '../fleet/context.ts';
import { BEAT_MS, type Reply } from '../fleet/service/client.ts';
import type { Request, Service } from './job.ts';

const MAX_REQUEST_BYTES = 8 * 1024 * 1024;
/** A caller that leaves this much unread, as when it is suspended, is dropped. It then works by itself. */
const MAX_UNREAD_BYTES = 8 * 1024 * 1024;

const requestSchema = z.object({ name: z.string(), input: z.unknown().optional() });

type Table = Record<string, Request>;

async function respond(ctx: Context, service: Service, table: Table, socket: net.Socket, line: string) {
  const gone = new AbortController();
  function write(reply: Reply): void {
    if (socket.writableLength > MAX_UNREAD_BYTES) socket.destroy();
    beat.refresh();
    if (socket.writable) socket.write(`${JSON.stringify(reply)}\n`);
  }
  const isBehind = () => socket.writableLength > 0;
  const beat = setInterval(() => isBehind() || write({}), BEAT_MS);
  socket.once('close', () => gone.abort());
  try {
    const { name = '', input } = parseJson(requestSchema, line) ?? {};
    const request = Object.hasOwn(table, name) ? table[name] : undefined;
    if (!request) throw new Error('The request is not understood.');
    const exchange = { ...service, send: (update: unknown) => write({ update }), isBehind };
    write({ answer: { output: await request({ ...ctx, signal: gone.signal }, input, exchange) } });
  } catch (error) {
    write({ error: toProblem(error).message });
  } finally {
    clearInterval(beat);
    socket.end();
  }
}

/** Answers requests at `file` until `ctx.signal` aborts. The caller must hold the service's lock. */
export async function serveRequests(
  ctx: Context,
  service: Service,
  table: Table,
  file: string,
): Promise<void> {
  const sockets = new Set<net.Socket>();
  const server = net.createServer((socket) => {
    let hasRequest = false;
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    onLines(socket, MAX_REQUEST_BYTES, (line) => {
      if (!hasRequest) void respond(ctx, service, table, socket, line);
      hasRequest = true;
    });
  });
  ctx.signal.addEventListener('abort', () => {
    for (const socket of sockets) socket.destroy();
  });
  removeAll(file);
  await once(server.listen({ path: file, signal: ctx.signal }), 'listening', { signal: ctx.signal });
  server.on('error', (error) => service.log(`Couldn't take a connection: ${error.message}`));
}
