import { once } from 'node:events';
import http from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { nextStep } from './script.ts';

function replyTo(response, held) {
  return {
    json(body, status = 200, headers = {}) {
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(body));
    },
    /** One server-sent event. A string is sent as it is. */
    event(data, name = undefined) {
      if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
      const line = typeof data === 'string' ? data : JSON.stringify(data);
      response.write(`${name ? `event: ${name}\n` : ''}data: ${line}\n\n`);
    },
    /** Await this in the middle of a reply. It returns at once unless the step is slow. */
    held: () => held,
  };
}

/**
 * Serves script.ts on loopback. A dialect translates for one API:
 *
 *   parse({ method, url, body })  gives { messages: [{ role: 'user' | 'assistant' | 'tool', text }], model, aside },
 *                                 or undefined for a 404. `aside` marks a request that is no turn, as for a title.
 *   respond(step, reply, request) sends the step with reply.json(), or with reply.event() and reply.held().
 */
export async function startModel(dialect) {
  const requests = [];
  const holds = new Set<() => void>();
  const faults = [];

  async function serve(incoming, response) {
    const raw = await readText(incoming);
    const call = { method: incoming.method, url: incoming.url, body: raw ? JSON.parse(raw) : undefined };
    const parsed = dialect.parse(call);
    if (!parsed) return response.writeHead(404).end();
    const request = { ...call, ...parsed, step: nextStep(parsed) };
    if (!parsed.aside) requests.push(request);
    const held =
      request.step.slow &&
      new Promise<void>((resolve) => {
        holds.add(resolve);
        response.on('close', () => holds.delete(resolve));
      });
    await dialect.respond(request.step, replyTo(response, held), request);
    response.end();
  }

  const server = http.createServer((incoming, response) =>
    serve(incoming, response).catch((error) => {
      if (incoming.complete) faults.push(error);
      response.destroy();
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Every turn's request, oldest first: { url, body, messages, model, step }. */
    requests,
    /** What the user has said, according to the latest request. */
    heard: () =>
      (requests.at(-1)?.messages ?? []).filter(({ role }) => role === 'user').map(({ text }) => text),
    /** How many slow replies are under way. */
    holding: () => holds.size,
    release() {
      for (const resolve of holds) resolve();
    },
    close() {
      server.close();
      server.closeAllConnections();
      if (faults.length > 0) throw new AggregateError(faults, 'The scripted model failed.');
    },
  };
}
