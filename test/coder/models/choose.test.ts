import { expect, test } from 'vitest';
import { chooseModel } from '../../../src/coder/models/choose.ts';
import { openModel } from '../../../src/coder/models/index.ts';
import { listModels } from '../../../src/coder/models/list.ts';
import { endpointOf } from '../../../src/coder/models/providers.ts';
import { startModel } from '../../support/model-server.ts';
import { scratchRuntime } from '../../support/open-model.ts';

test("the model is the one wanted, else the config's, else that of the first key, else Ollama's", async () => {
  const { url } = await startModel([], { ollama: { models: ['nomic-embed-text:latest', 'qwen3:8b'] } });
  const env = { OLLAMA_HOST: url, DEEPSEEK_API_KEY: 'k', OPENAI_API_KEY: 'k' };
  const configured = scratchRuntime(env, { model: 'deepseek/x' });
  expect(await chooseModel(configured, 'gpt-4o')).toBe('openai/gpt-4o');
  expect(await chooseModel(configured, 'deepseek-r1:8b')).toBe('ollama/deepseek-r1:8b');
  expect(await chooseModel(configured)).toBe('deepseek/x');
  expect(await chooseModel(scratchRuntime(env))).toBe('openai/gpt-5.6-terra');
  expect(await chooseModel(scratchRuntime({ OLLAMA_HOST: url }))).toBe('ollama/qwen3:8b');
});

test("a compatible server's only model is the default, and among several none is guessed", async () => {
  const [one, two] = [await startModel([]), await startModel([], { models: ['a', 'b'] })];
  expect(await chooseModel(scratchRuntime(one.env))).toBe('openai/scripted');
  await expect(chooseModel(scratchRuntime(two.env))).rejects.toThrow('a and b');
  expect((await listModels(scratchRuntime(two.env))).map(({ id }) => id)).toEqual(['openai/a', 'openai/b']);
});

test("Ollama's default is the newest model that can call tools", async () => {
  const withoutTools = ['gemma:2b'];
  const choose = async (models) =>
    chooseModel(
      scratchRuntime({ OLLAMA_HOST: (await startModel([], { ollama: { models, withoutTools } })).url }),
    );
  expect(await choose(['gemma:2b', 'qwen3:8b'])).toBe('ollama/qwen3:8b');
  await expect(choose(withoutTools)).rejects.toThrow('Ollama has gemma:2b, but no model that can call tools');
});

test("a compatible server's context size is believed, unless the config gives one", async () => {
  const models = [
    { id: 'a', meta: { n_ctx: 4096 } },
    { id: 'b', max_model_len: 8192 },
    { id: 'c', context_length: 16_384 },
    { id: 'd', max_model_len: 'unknown' },
  ];
  const runtime = scratchRuntime((await startModel([], { models })).env, {
    models: { 'openai/c': { context: 9 } },
  });
  const opened = await Promise.all(models.map(({ id }) => openModel(runtime, `openai/${id}`)));
  expect(opened.map(({ contextTokens }) => contextTokens)).toEqual([4096, 8192, 9, 128_000]);
});

test.each([
  [undefined, 'muster key PROVIDER'],
  ['anthropic/claude-opus-5-5', 'set ANTHROPIC_API_KEY, or run: muster key anthropic'],
  ['opnai/gpt-5.4', 'did you mean openai/gpt-5.4?'],
  ['openai/', 'muster models'],
  ['', 'muster models'],
])('with no key, %j is refused with the next step', async (wanted, hint) => {
  const { url } = await startModel([]);
  await expect(chooseModel(scratchRuntime({ OLLAMA_HOST: url }), wanted)).rejects.toMatchObject({
    kind: 'usage',
    details: { hint: expect.stringContaining(hint) },
  });
});

test.each([
  ['box', 'http://box:11434'],
  [':8080', 'http://127.0.0.1:8080'],
  ['[::1]', 'http://[::1]:11434'],
  ['https://box/ollama/', 'https://box/ollama'],
])('OLLAMA_HOST=%s is %s', (OLLAMA_HOST, url) => {
  expect(endpointOf(scratchRuntime({ OLLAMA_HOST }), 'ollama').url).toBe(url);
});

test.each(['localhost:8000', 'http://me:hunter2@box/v1'])(
  'the address %s is refused, and not repeated',
  (OPENAI_BASE_URL) => {
    expect(() => endpointOf(scratchRuntime({ OPENAI_BASE_URL }), 'openai')).toThrow(
      /^OPENAI_BASE_URL must be (?!.*hunter2)/,
    );
  },
);
