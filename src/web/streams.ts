/** The two ways that updates reach a page: a WebSocket, or else server-sent events. */
import type { ServerResponse } from 'node:http';
import { promisify } from 'node:util';
import type { WebSocket } from 'ws';
import { parseJson } from '../base/files.ts';
import { HEARTBEAT_MS } from './api/protocol.ts';
import type { Hub } from './hub.ts';
import { type Wanted, wantedSchema } from './requests.ts';

const POLICY_VIOLATION = 1008;

export function streamToSocket(hub: Hub, socket: WebSocket): void {
  const connection = hub.connect(promisify<string>(socket.send.bind(socket)));
  let hasAnswered = true;
  const timer = setInterval(() => {
    // A page that missed the last ping is dropped. A sleeping laptop's open socket would keep the topics running.
    if (!hasAnswered) return socket.terminate();
    hasAnswered = false;
    socket.ping();
    connection.beat();
  }, HEARTBEAT_MS);
  socket.on('pong', () => {
    hasAnswered = true;
  });
  socket.on('message', (data) => {
    const wanted = parseJson(wantedSchema, String(data));
    if (wanted) connection.want(wanted);
    else socket.close(POLICY_VIOLATION, 'not a list of subscriptions');
  });
  socket.on('error', () => socket.terminate());
  socket.on('close', () => {
    clearInterval(timer);
    connection.close();
  });
  connection.beat();
}

export function streamToResponse(hub: Hub, response: ServerResponse, wanted: Wanted): void {
  // The page may have left while its request was being read, and then no `close` is to come.
  if (response.destroyed) return;
  response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' });
  const connection = hub.connect(
    (text) => new Promise((resolve) => response.write(`data: ${text}\n\n`, resolve)),
  );
  const timer = setInterval(connection.beat, HEARTBEAT_MS);
  response.on('close', () => {
    clearInterval(timer);
    connection.close();
  });
  connection.beat();
  connection.want(wanted);
}
