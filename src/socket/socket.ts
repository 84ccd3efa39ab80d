/**
 * This folder is how other processes follow and steer an open conversation, over a private Unix socket. This
 * file has both ends: `serve` for the process that holds the conversation, and `call` and `follow` for the
 * others.
 */
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { MusterError, toProblem } from '../base/error.ts';
import { parseJson, removeAll } from '../base/files.ts';
import { MAX_TEXT_BYTES } from '../base/limits.ts';
import { holdWithin } from '../base/plain-file.ts';
import { onLines } from '../base/text/lines.ts';
import { withoutFullStop } from '../base/text/words.ts';
import { replySchema, requestSchema, type SocketRequest, type Steer, type Watch } from './protocol.ts';
import { type Update, updateSchema } from './view-schema.ts';

/** JSON can take six bytes to escape one byte of text, and the rest of the request needs room too. */
const MAX_REQUEST_BYTES = 7 * MAX_TEXT_BYTES;
/** An update may be this large because a reset holds the whole conversation. */
const MAX_UPDATE_BYTES = 256 * 1024 * 1024;
const MAX_BACKLOG_BYTES = 1024 * 1024;
const TIMEOUT_MS = 30_000;

export type Handlers = {
  steer(request: Steer): void | Promise<void>;
  /** Sends a reset and then every update, and returns a function that stops them. */
  watch(request: Watch, send: (update: Update) => void): () => void;
};

const toLine = (message: unknown) => Buffer.from(`${JSON.stringify(message)}\n`);

/** A reader that falls behind is sent nothing more until it has caught up, and then a new reset. */
function stream(socket: net.Socket, request: Watch, handlers: Handlers): void {
  let allowance = Number.POSITIVE_INFINITY;
  let isBehind = false;
  const stop = handlers.watch(request, (update) => {
    isBehind ||= socket.writableLength > allowance;
    if (isBehind) return;
    const line = toLine(update);
    if (update.type === 'reset') allowance = line.length + MAX_BACKLOG_BYTES;
    socket.write(line);
  });
  const catchUp = () => {
    if (!isBehind) return;
    socket.off('drain', catchUp).off('close', stop);
    stop();
    stream(socket, request, handlers);
  };
  socket.on('drain', catchUp).once('close', stop);
}

async function respond(socket: net.Socket, line: string, handlers: Handlers): Promise<void> {
  try {
    const request = parseJson(requestSchema, line);
    if (!request) throw new Error('the request is not understood');
    if (request.type === 'watch') return stream(socket, request, handlers);
    await handlers.steer(request);
    socket.end(toLine({}));
  } catch (error) {
    socket.end(toLine({ error: toProblem(error).message }));
  }
}

/**
 * Listens on a socket in a new folder that only this user can enter. The folder is a temporary one, because a
 * socket's path may be only about 100 bytes long.
 */
export async function serve(handlers: Handlers): Promise<{ path: string; close(): void }> {
  const dir = fs.mkdtempSync(path.join(os.tmpdir().length < 60 ? os.tmpdir() : '/tmp', 'muster-'));
  const sockets = new Set<net.Socket>();
  const server = net.createServer((socket) => {
    let hasRequest = false;
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    onLines(socket, MAX_REQUEST_BYTES, (line) => {
      if (!hasRequest) void respond(socket, line, handlers);
      hasRequest = true;
    });
  });
  const file = path.join(dir, 'coder.sock');
  await once(server.listen(file), 'listening').catch((error) => {
    removeAll(dir);
    throw error;
  });
  return {
    path: file,
    close() {
      server.close();
      removeAll(dir);
      // The connections are ended later, so that a request which closed the conversation still gets its
      // reply.
      setImmediate(() => {
        for (const socket of sockets) socket.destroy();
      });
    },
  };
}

function refusal(reason: string): MusterError {
  return new MusterError('failed', `The built-in agent did not take that: ${withoutFullStop(reason)}.`);
}

/** Matches the start of a path in a sandbox's folder for temporary files, as that is seen from outside. */
const IN_SANDBOX = /^.*?\/sandboxes\/[0-9a-f]{12}\/tmp(?=\/)/;

/** A sandboxed coder's socket may have too long a path out here, or have become a link, so it is opened first. */
function connect(file: string): net.Socket {
  const folder = IN_SANDBOX.exec(file)?.[0];
  if (folder === undefined) return net.connect(file);
  const held = holdWithin(folder, file);
  if (!held) throw refusal('its socket is gone, or leads out of its sandbox');
  return net.connect(held.path).once('close', held.release);
}

/** Sends the request, passes on each line that comes back, and resolves when the other side closes. */
async function exchange(socket: net.Socket, request: SocketRequest, onLine: (line: string) => void) {
  onLines(socket, MAX_UPDATE_BYTES, onLine);
  socket.write(toLine(request));
  await once(socket, 'close').catch((error) => {
    throw refusal(toProblem(error).message);
  });
}

/** Resolves once the coder has taken the request. */
export async function call(file: string, request: Steer): Promise<void> {
  const socket = connect(file).setTimeout(TIMEOUT_MS, () => socket.destroy(new Error('it gave no answer')));
  let error: string | undefined = 'it ended before it answered';
  await exchange(socket, request, (line) => {
    ({ error } = parseJson(replySchema, line) ?? { error: 'its answer is not understood' });
  });
  if (error) throw refusal(error);
}

/** Gives a reset and then every update, until the conversation closes or `signal` aborts. */
export async function follow(
  file: string,
  onUpdate: (update: Update) => void,
  { signal, ...watch }: Omit<Watch, 'type'> & { signal: AbortSignal },
): Promise<void> {
  if (signal.aborted) return;
  const socket = connect(file);
  const leave = () => socket.destroy();
  signal.addEventListener('abort', leave);
  await exchange(socket, { type: 'watch', ...watch }, (line) => {
    const update = parseJson(updateSchema, line);
    if (update) onUpdate(update);
    else socket.destroy(new Error(parseJson(replySchema, line)?.error ?? 'its update is not understood'));
  }).finally(() => signal.removeEventListener('abort', leave));
}
