/**
 * Asks the service. A connection carries one request as a line of JSON, and then lines of `Reply`. No answer is ever
 * needed: whenever there is none, the caller does the work in its own process.
 */
import net from 'node:net';
import path from 'node:path';
import { afterAwake } from '../../base/awake.ts';
import { runningBuild } from '../../base/build.ts';
import { onLines } from '../../base/text/lines.ts';
import { isPrivateDir } from '../../state/private-socket.ts';
import type { Context } from '../context.ts';
import { viewpointOf } from './environment.ts';
import { findService, type Presence } from './presence.ts';

/** The service sends `{}` this often on every connection, so that a slow answer can be told from a hang. */
export const BEAT_MS = 1000;
const SILENCE_MS = 2500;
const MAX_REPLY_BYTES = 400 * 1024 * 1024;

export type Reply = { update?: unknown; answer?: { output: unknown }; error?: string };

export type Caller = Pick<Context, 'paths' | 'env'> & { signal?: AbortSignal | undefined };

type Listener<Update> = {
  signal?: AbortSignal | undefined;
  onUpdate?: ((update: Update) => void) | undefined;
};

/** Whether the service's heartbeat is so late that asking it would most likely waste the caller's time. */
export const isLate = ({ silentMs }: Presence) => silentMs > SILENCE_MS;

/** Sends a request to a service of any build. Resolves to undefined if it fails, dies or hangs, or if `signal` aborts. */
export function exchange<Output, Update = never>(
  { card, isStopped }: Presence,
  request: { name: string; input?: unknown },
  { signal, onUpdate }: Listener<Update> = {},
): Promise<Output | undefined> {
  if (!card || isStopped || signal?.aborted || !isPrivateDir(path.dirname(card.socket)))
    return Promise.resolve(undefined);
  return new Promise((resolve, reject) => {
    const socket = net.connect(card.socket);
    const leave = () => socket.destroy();
    // If this process was the busy one, data may be waiting for it. So the silence counts only after one more read.
    let verdict: NodeJS.Immediate | undefined;
    const awaitSilence = () =>
      afterAwake(SILENCE_MS, () => {
        verdict = setImmediate(leave);
      });
    let cancelSilence = awaitSilence();
    socket.on('data', () => {
      cancelSilence();
      clearImmediate(verdict);
      cancelSilence = awaitSilence();
    });
    onLines(socket, MAX_REPLY_BYTES, (line) => {
      try {
        const reply: Reply = JSON.parse(line);
        if (reply.update !== undefined) onUpdate?.(reply.update as Update);
        if (reply.answer) resolve(reply.answer.output as Output);
        if (reply.answer || reply.error !== undefined) leave();
      } catch (error) {
        reject(error);
        leave();
      }
    });
    signal?.addEventListener('abort', leave);
    socket.on('error', leave).on('close', () => {
      cancelSilence();
      signal?.removeEventListener('abort', leave);
      resolve(undefined);
    });
    socket.write(`${JSON.stringify(request)}\n`);
  });
}

/**
 * Sends one of the requests in src/service/requests.ts, passes on its updates, and resolves to its answer. It resolves
 * to undefined as soon as it is clear that there will be none.
 *
 * Only a service that would give the caller's own answer is asked: one of the same build, which sees the same tmux
 * server and git settings. Since the build is the same, what it sends needs no parsing.
 */
export async function askService<Output, Update = never>(
  { paths, env, signal }: Caller,
  name: string,
  input?: unknown,
  onUpdate?: (update: Update) => void,
): Promise<Output | undefined> {
  const service = findService(paths);
  if (!service?.isOurs || isLate(service)) return undefined;
  if (service.card?.viewpoint !== viewpointOf(env) || service.card.build.id !== runningBuild().stamp.id)
    return undefined;
  return exchange(service, { name, input }, { signal, onUpdate });
}
