import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { findKey, keyFile, storeKey, withoutKeys } from '../../../src/coder/base/keys.ts';
import { openRuntime } from '../../../src/coder/open-runtime.ts';
import { MODEL_KEY, startModel } from '../../support/model-server.ts';
import { scratchRuntime } from '../../support/open-model.ts';
import { sandbox, writeFiles } from '../../support/sandbox.ts';
import { inTerminal } from '../../support/shell-pane.ts';

test('a key comes from the environment, else the store, else the config, and all three are blanked', async () => {
  const runtime = scratchRuntime({}, { providers: { deepseek: { key: 'sk-from-config' } } });
  expect(findKey(runtime, 'deepseek')).toBe('sk-from-config');
  await storeKey(runtime.paths, 'deepseek', 'sk-from-store');
  expect(findKey(runtime, 'deepseek')).toBe('sk-from-store');
  const withEnv = openRuntime({ ...runtime, env: { DEEPSEEK_API_KEY: 'sk-from-env\n' } });
  expect(findKey(withEnv, 'deepseek')).toBe('sk-from-env');
  expect(findKey(withEnv, 'deepseek_search')).toBeUndefined();
  expect(withEnv.redact('sk-from-env sk-from-store sk-from-config')).toBe('[key] [key] [key]');
});

test('commands get no key under any name, and a placeholder key hides nothing else', () => {
  const PATH = '/opt/lm-studio/bin';
  const runtime = scratchRuntime({
    ANTHROPIC_API_KEY: MODEL_KEY,
    COPY: `Bearer ${MODEL_KEY}`,
    OPENAI_API_KEY: 'lm-studio',
    PATH,
  });
  expect(withoutKeys(runtime)).toEqual({ HOME: runtime.paths.home, PATH });
  expect(runtime.redact(PATH)).toBe(PATH);
});

test('keys stored at once are all kept', async () => {
  const runtime = scratchRuntime();
  const names = ['openai', 'anthropic'];
  await Promise.all(names.map((name) => storeKey(runtime.paths, name, name)));
  expect(names.map((name) => findKey(runtime, name))).toEqual(names);
});

test.each([
  ['{"version": 2}', 'newer muster'],
  ['{"keys', 'damaged'],
])('the key file %s is refused and left alone', async (content, message) => {
  const { paths } = scratchRuntime();
  writeFiles('/', { [keyFile(paths)]: content });
  await expect(storeKey(paths, 'openai', 'k')).rejects.toThrow(message);
  expect(fs.readFileSync(keyFile(paths), 'utf8')).toBe(content);
});

test('the debug log is private and has no key, and one that cannot be written does no harm', () => {
  const base = scratchRuntime();
  const log = path.join(base.paths.home, 'log');
  const logTo = (MUSTER_DEBUG_LOG) =>
    openRuntime({ ...base, env: { OPENAI_API_KEY: MODEL_KEY, MUSTER_DEBUG_LOG } });
  logTo(path.join(log, 'absent')).debug('lost');
  logTo(log).debug('failed', new Error('outer', { cause: { header: MODEL_KEY } }));
  expect(JSON.parse(fs.readFileSync(log, 'utf8'))).toMatchObject({
    topic: 'failed',
    detail: expect.stringContaining("header: '[key]'"),
  });
  expect(fs.statSync(log).mode & 0o777).toBe(0o600);
});

test('muster key stores what is piped in, refuses an argument unrepeated, and removes', async () => {
  const box = sandbox();
  const file = keyFile(box.paths);
  const refusal = await box.muster(['key', 'openai', MODEL_KEY]);
  expect([refusal.exitCode, refusal.stderr.includes(MODEL_KEY), fs.existsSync(file)]).toEqual([
    2,
    false,
    false,
  ]);
  await box.json(['key', 'openai'], { input: `${MODEL_KEY}\n` });
  expect((await box.muster(['key', 'openai'])).exitCode).toBe(2);
  expect(JSON.parse(fs.readFileSync(file, 'utf8'))).toEqual({ version: 1, keys: { openai: MODEL_KEY } });
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  expect(await box.json(['key', 'openai', '--remove'])).toMatchObject({ stored: false, hadKey: true });
  expect(fs.readFileSync(file, 'utf8')).not.toContain(MODEL_KEY);
});

test('on a terminal the key is not shown', async () => {
  const box = sandbox();
  const pane = inTerminal(box, ['key', 'anthropic']);
  await pane.shows(/hidden/);
  pane.press(`${MODEL_KEY}x`, 'BSpace', 'Enter');
  expect(await pane.ended()).toEqual({ exitCode: 0, modesRestored: true });
  expect(pane.screen()).not.toContain('sk-');
  expect(findKey({ ...box, config: {} }, 'anthropic')).toBe(MODEL_KEY);
});

test("muster models reads the user's config, which a repository can't stand in for", async () => {
  const { url } = await startModel([]);
  const box = sandbox({ env: { OLLAMA_HOST: `${url}/absent`, MUSTER_DEBUG_LOG: 'stderr' } });
  const config = `providers: {openai: {baseUrl: "${url}/v1"}, deepseek_search: ${MODEL_KEY}}
models: {openai/scripted: {context: 64_000, prices: {input: 0, output: 1.5}}}`;
  writeFiles('/', { [box.paths.userConfig]: config });
  const { stdout, stderr } = await box.muster(['models']);
  expect(stdout).toMatch(/openai\/scripted +ready, default +64000 +0 +1.5/);
  expect(stdout).toMatch(/anthropic\/\S+ +no key/);
  expect(JSON.parse(stderr).topic).toBe('no answer from ollama at api/tags');
  box.repo.write({ 'muster.yaml': config });
  expect((await box.muster(['models'])).stderr).toContain("can't be set by a repository");
});
