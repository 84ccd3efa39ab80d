/** Starts real model servers with the tiny model. Each has a scratch HOME, and `stop` ends it and removes that. */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import { poll } from '../../../src/base/poll.ts';
import { checkIsolated } from '../../real-agents/support/sandbox.ts';
import { GO_TEMPLATES, JINJA_TEMPLATES } from './templates.ts';
import { tinyModel } from './tiny-model.ts';

/** Every model here has this context size, which is too small for all of the tools. */
export const CONTEXT = 5120;

async function prepare() {
  checkIsolated();
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'muster-models-'));
  fs.writeFileSync(path.join(home, 'tiny.gguf'), tinyModel(CONTEXT));
  const port = await getPort({ host: '127.0.0.1' });
  const url = `http://127.0.0.1:${port}`;
  const env = { HOME: home, PATH: process.env.PATH, OLLAMA_HOST: url, OLLAMA_NO_CLOUD: '1' };
  return { home, port, url, options: { cwd: home, env, extendEnv: false, stdin: 'ignore' } };
}

async function serve({ home, url, options }, [command, ...args], healthRoute) {
  const server = execa(command, args, { ...options, all: true, reject: false });
  let ended: { all?: string; shortMessage?: string } | undefined;
  void server.then((result) => {
    ended = result;
  });
  const isUp = () =>
    fetch(url + healthRoute).then(
      ({ ok }) => ok,
      () => false,
    );
  await poll(async () => ended !== undefined || (await isUp()), { timeoutMs: 120_000 });
  if (ended) throw new Error(`${ended.shortMessage}\n${ended.all}`);
  return async function stop() {
    server.kill();
    await server;
    fs.rmSync(home, { recursive: true, force: true });
  };
}

/** An Ollama with `tiny`, and with `plain`, which can't call tools. */
export async function startOllama() {
  const place = await prepare();
  const stop = await serve(place, ['ollama', 'serve'], '/api/version');
  for (const [name, template] of [
    ['tiny', GO_TEMPLATES.withTools],
    ['plain', GO_TEMPLATES.plain],
  ]) {
    const modelfile = `FROM ./tiny.gguf\nPARAMETER num_thread 1\nTEMPLATE """${template}"""\n`;
    fs.writeFileSync(path.join(place.home, 'Modelfile'), modelfile);
    await execa('ollama', ['create', name], place.options);
  }
  // Ollama lists the newest first, but only to the second.
  const later = new Date(Date.now() + 60_000);
  const manifests = path.join(place.home, '.ollama/models/manifests/registry.ollama.ai/library');
  fs.utimesSync(path.join(manifests, 'plain/latest'), later, later);
  return { model: 'ollama/tiny:latest', url: place.url, env: { OLLAMA_HOST: place.url }, stop };
}

/** A llama-server that answers one request at a time. `template` is `withTools` or `plain`. */
export async function startLlamaServer(template = 'withTools') {
  const place = await prepare();
  fs.writeFileSync(path.join(place.home, 'chat.jinja'), JINJA_TEMPLATES[template]);
  const model = ['--model', 'tiny.gguf', '--alias', 'tiny', '--jinja', '--chat-template-file', 'chat.jinja'];
  const limits = ['--ctx-size', `${CONTEXT}`, '--threads', '1', '--parallel', '1'];
  const address = ['--host', '127.0.0.1', '--port', `${place.port}`];
  const stop = await serve(place, ['llama-server', ...model, ...limits, ...address], '/health');
  return { model: 'openai/tiny', url: place.url, env: { OPENAI_BASE_URL: `${place.url}/v1` }, stop };
}
