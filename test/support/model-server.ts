import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { anthropic } from './model-dialects/anthropic.ts';
import { chatCompletions } from './model-dialects/chat-completions.ts';
import { ollamaChat } from './model-dialects/ollama.ts';
import { responses } from './model-dialects/responses.ts';
import { checkPairs, Refusal } from './model-dialects/rules.ts';

export const MODEL_KEY = 'sk-scripted-0123456789abcdef';

const DIALECTS = {
  '/v1/responses': responses,
  '/v1/messages': anthropic,
  '/api/chat': ollamaChat,
  '/v1/chat/completions': chatCompletions({ isDeepseek: false }),
  '/deepseek/chat/completions': chatCompletions({ isDeepseek: true }),
};

const ERRORS = { 401: 'Incorrect API key provided.', 429: 'Rate limit reached for tokens per min (TPM).' };

function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

/** Each write ends in the middle of a character, if there is one to split. */
async function writeSplit(response, text) {
  const bytes = Buffer.from(text);
  let from = 0;
  for (const [at, byte] of bytes.entries()) {
    if (byte < 0xc0) continue;
    response.write(bytes.subarray(from, at + 1));
    from = at + 1;
    await sleep(2);
  }
  response.write(bytes.subarray(from));
}

async function stream(response, dialect, reply, request) {
  const frames = dialect.frames(reply, request);
  const unfinished = reply.hang || reply.cut;
  const text = (unfinished ? frames.body : [...frames.body, ...frames.end]).join('');
  response.writeHead(200, { 'content-type': dialect.contentType ?? 'text/event-stream' });
  if (reply.split) await writeSplit(response, text);
  else await new Promise((resolve) => response.write(text, resolve));
  if (reply.cut === 'reset') response.destroy();
  else if (reply.cut === 'error') response.end(frames.error);
  else if (!reply.hang) response.end();
}

/**
 * A model server on loopback that refuses what the real ones refuse, and closes with the test.
 *
 * `script` is a list of replies, or a function, perhaps async, from a request to a reply.
 * A request is `{system, messages: [{role, text, calls?, callId?}], tools, body, headers}`.
 * A reply has any of:
 * - `text`, `reasoning`, `calls: [{name, input, id?}]`; an `input` that is a string is sent as it is
 * - `stop`: 'length' or 'refusal'; `usage`: `{input, output, cached?}`, or null for none
 * - `status`, with `error` and `headers`. Retry-After is 0 unless `headers` is given. `overflow: true`
 * - `raw`: the whole body of the answer, as text
 * - `hang: true` never finishes; `cut`: 'end', 'reset' or 'error' breaks off the stream
 * - `quirk`: 'one-index', 'no-index', 'no-id' or 'bare'; `split: true` divides characters between writes
 *
 * `env` makes openai/scripted work, and `allEnv` every provider. `rejected` says why requests were refused.
 */
export async function startModel(script, { models = ['scripted'], ollama = {} } = {}) {
  const requests = [];
  const rejected = [];
  let callCount = 0;

  async function replyTo(request) {
    const reply = typeof script === 'function' ? await script(request) : script[requests.length - 1];
    if (!reply) throw new Refusal(`The script has no reply for request ${requests.length}.`);
    const calls = (reply.calls ?? []).map(({ name, input = {}, id = `call_${++callCount}` }) => ({
      id,
      name,
      json: typeof input === 'string' ? input : JSON.stringify(input),
    }));
    const size = (value) => Math.ceil(JSON.stringify(value).length / 4);
    const usage = { input: size([request.system, request.messages]), output: size(reply) };
    return { text: '', reasoning: '', usage, ...reply, calls };
  }

  async function serve(incoming, response) {
    const route = incoming.url.split('?')[0];
    if (route === '/v1/models')
      return sendJson(response, 200, { data: models.map((id) => (id.id ? id : { id })) });
    if (route === '/api/tags') {
      return sendJson(response, 200, { models: (ollama.models ?? []).map((name) => ({ name })) });
    }
    if (route === '/api/show') {
      const model_info = {
        'general.architecture': 'llama',
        'llama.context_length': ollama.context ?? 131_072,
      };
      const hasTools = !ollama.withoutTools?.includes((await json(incoming)).model);
      return sendJson(response, 200, {
        model_info,
        capabilities: hasTools ? ['completion', 'tools'] : ['completion'],
      });
    }
    const dialect = DIALECTS[route];
    if (!dialect) return sendJson(response, 404, { error: { message: `No route ${route}.` } });
    try {
      const body = await json(incoming);
      const request = { ...dialect.read(body), body, headers: incoming.headers };
      checkPairs(request.messages);
      requests.push(request);
      const reply = await replyTo(request);
      if (reply.raw) return response.writeHead(reply.status ?? 200).end(reply.raw);
      if (reply.overflow) return sendJson(response, 400, dialect.error(dialect.overflow));
      if (!reply.status || reply.status === 200) return await stream(response, dialect, reply, request);
      const message = reply.error ?? ERRORS[reply.status] ?? reply.text;
      sendJson(
        response,
        reply.status,
        dialect.error(message || 'Scripted failure.'),
        reply.headers ?? { 'retry-after': '0' },
      );
    } catch (error) {
      rejected.push(error instanceof Refusal ? error.message : error.stack);
      if (!response.headersSent) sendJson(response, 400, dialect.error(error.message));
    }
  }

  const server = http.createServer({ noDelay: true }, serve).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const url = `http://127.0.0.1:${server.address().port}`;
  // OLLAMA_HOST keeps a listing of models away from an Ollama that the developer may be running.
  const env = { OPENAI_API_KEY: MODEL_KEY, OPENAI_BASE_URL: `${url}/v1`, OLLAMA_HOST: url };
  const allEnv = {
    ...env,
    ANTHROPIC_API_KEY: MODEL_KEY,
    ANTHROPIC_BASE_URL: url,
    DEEPSEEK_API_KEY: MODEL_KEY,
    DEEPSEEK_BASE_URL: `${url}/deepseek`,
  };
  return { url, requests, rejected, env, allEnv };
}
