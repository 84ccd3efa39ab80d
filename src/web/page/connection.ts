/**
 * Keeps one stream of updates open for the whole page: a WebSocket, or server-sent events if that fails. After each
 * reconnection, every subscription starts again with its whole value.
 */
import { type Frame, HEARTBEAT_MS, SUBPROTOCOL } from '../api/protocol.ts';
import type { Wanted } from '../requests.ts';
import { post, token } from './token.ts';

/** The state of the connection to the server. `refused` means that the token is missing or wrong. */
export type Link = 'connecting' | 'live' | 'offline' | 'refused';

type Subscription = { wanted: Omit<Wanted[number], 'key'>; onFrame(frame: Frame): void; isPaused?: boolean };

const RETRY_MS = { first: 250, most: 3000 };
const RESUBSCRIBE_MS = 1500;
const SILENCE_MS = 2.5 * HEARTBEAT_MS;

const subscriptions = new Map<string, Subscription>();
const linkListeners = new Set<(link: Link) => void>();
let link: Link = 'connecting';
let serial = 0;
let onChange = () => {};

function setLink(now: Link): void {
  if (now === link) return;
  link = now;
  for (const listener of linkListeners) listener(now);
}

const wantedNow = (): Wanted =>
  [...subscriptions].flatMap(([key, { wanted, isPaused }]) => (isPaused ? [] : { ...wanted, key }));

function take(text: string): void {
  setLink('live');
  const frame: Frame = JSON.parse(text);
  const subscription = subscriptions.get(frame.key ?? '');
  subscription?.onFrame(frame);
  if (!subscription || !frame.problem) return;
  subscription.isPaused = true;
  setTimeout(() => {
    subscription.isPaused = false;
    onChange();
  }, RESUBSCRIBE_MS);
}

function overSocket(onText: (text: string) => void, closing: AbortController): Promise<void> {
  const socket = new WebSocket(`ws://${location.host}/api/socket`, [SUBPROTOCOL, token() || 'none']);
  socket.onopen = () => {
    onChange = () => socket.readyState === socket.OPEN && socket.send(JSON.stringify(wantedNow()));
    onChange();
  };
  socket.onmessage = ({ data }) => onText(data);
  return new Promise((resolve) => {
    socket.onclose = () => resolve();
    closing.signal.onabort = () => resolve(socket.close());
  });
}

/**
 * Reads server-sent events with fetch, because EventSource can't send the token in a header. The request names the
 * subscriptions, so it is made again whenever they change.
 */
async function overEvents(onText: (text: string) => void, closing: AbortController): Promise<void> {
  onChange = () => closing.abort('changed');
  const response = await post('events', wantedNow(), closing.signal);
  if (response.status === 401) setLink('refused');
  if (!response.ok || !response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = read.value.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    for (const line of lines) if (line.startsWith('data: ')) onText(line.slice('data: '.length));
  }
}

async function attempt(transport: typeof overSocket): Promise<'changed' | 'dropped' | 'failed'> {
  const closing = new AbortController();
  let hasHeard = false;
  let timer = setTimeout(() => closing.abort(), RETRY_MS.most);
  const onText = (text: string) => {
    hasHeard = true;
    clearTimeout(timer);
    timer = setTimeout(() => closing.abort(), SILENCE_MS);
    take(text);
  };
  await transport(onText, closing).catch(() => {});
  clearTimeout(timer);
  return closing.signal.reason === 'changed' ? 'changed' : hasHeard ? 'dropped' : 'failed';
}

export async function stayConnected(): Promise<never> {
  for (let pause = RETRY_MS.first; ; pause = Math.min(pause * 2, RETRY_MS.most)) {
    let ending = await attempt(overSocket);
    if (ending === 'failed') {
      do ending = await attempt(overEvents);
      while (ending === 'changed');
    }
    if (ending === 'dropped') pause = RETRY_MS.first;
    if (link !== 'refused') setLink('offline');
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

export function subscribe(wanted: Subscription['wanted'], onFrame: Subscription['onFrame']): () => void {
  const key = String(++serial);
  subscriptions.set(key, { wanted, onFrame });
  onChange();
  return () => {
    subscriptions.delete(key);
    onChange();
  };
}

export function watchLink(listener: (link: Link) => void): () => void {
  listener(link);
  linkListeners.add(listener);
  return () => linkListeners.delete(listener);
}
