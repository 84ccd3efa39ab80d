import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { COMMANDS, isCommand, isSecretLine, maskSecret } from '../../../src/chat/commands/index.ts';
import { findKey } from '../../../src/coder/base/keys.ts';
import { coderScene } from '../../support/coder.ts';
import { MODEL_KEY, startModel } from '../../support/model-server.ts';
import { sandbox } from '../../support/sandbox.ts';
import { slashScene } from '../../support/slash.ts';

test('the docs describe every command', () => {
  const page = fs.readFileSync(new URL('../../../docs/chat-commands.md', import.meta.url), 'utf8');
  const described = [...page.matchAll(/^\| `\/(\w+)/gm)].map(([, name]) => name);
  expect(described.sort()).toEqual(COMMANDS.map(({ name }) => name).sort());
});

test('a message that starts with a path is no command', () => {
  const messages = [
    '/etc/hosts is wrong',
    '/tmp is full',
    '/key.pem',
    '// why?',
    '/ is full',
    'a /new one',
    '',
  ];
  expect(messages.filter(isCommand)).toEqual([]);
  expect(['/new', ' /NEW\n', '/', '/nwe', '/rename a/b'].filter((text) => !isCommand(text))).toEqual([]);
});

test('a key is masked at every keystroke, in any case or spacing, and after a slip', () => {
  const gap = fc.constantFrom(' ', '  ', '\t', '\n', '\u3000');
  const line = fc.tuple(
    fc.constantFrom('/key', ' /KEY', '/ Key', '/kye', '/keys'),
    gap,
    fc.constantFrom('openai', 'DeepSeek-Search', 'opnai', ''),
    gap,
    fc.stringMatching(/^\d[!-~]{0,20}$/),
  );
  fc.assert(
    fc.property(line, (parts) => {
      const [text, key] = [parts.join(''), parts.at(-1)];
      expect(isSecretLine(text)).toBe(true);
      expect(maskSecret(text).slice(-key.length)).toBe('•'.repeat(key.length));
      expect(maskSecret(text)).toHaveLength(text.length);
    }),
  );
  expect(['/key openai abc', '/model abc'].map(maskSecret)).toEqual(['/key openai •••', '/model abc']);
});

test('a new user gives a key, and the message that failed goes through', async () => {
  const model = await startModel([{ text: 'hello' }]);
  const box = sandbox({ env: { ANTHROPIC_BASE_URL: model.allEnv.ANTHROPIC_BASE_URL } });
  const { run, turn, status, conversations } = await slashScene(box);
  await turn('hi');
  await run('/key', /anthropic/, undefined);
  expect(status().model).toBe('');
  const seen = await run('/key', /anthropic/, ` ${MODEL_KEY}\n`);
  expect(seen).toMatchObject({ asked: [{ isSecret: true }], said: expect.stringContaining('/retry') });
  expect(status().model).toMatch(/^anthropic\//);
  await run('/retry');
  expect(conversations.current.view().items.at(-1)).toMatchObject({ text: 'hello' });
});

test('no outcome of /key repeats the key', async () => {
  const { box } = await coderScene([]);
  const { run, conversations } = await slashScene(box);
  const key = 'sk-another-0123456789';
  for (const [text, outcome] of [
    [`/key ${key}`, 'not a provider'],
    [`/key deepseek ${key} x`, 'has a space'],
    [`/kye deepseek ${key}`, 'did you mean /key?'],
    [`/key openai ${key}`, 'OPENAI_API_KEY is set'],
    [`/KEY  DeepSeek-Search\n${key}`, 'Stored the key for deepseek_search'],
  ]) {
    const seen = JSON.stringify(await run(text));
    expect(seen).toContain(outcome);
    expect(seen).not.toContain(key);
  }
  const { runtime } = conversations.current;
  expect([findKey(runtime, 'deepseek'), findKey(runtime, 'deepseek_search')]).toEqual([undefined, key]);
});

test('a model whose provider has no key asks for one', async () => {
  const { run, status } = await slashScene((await coderScene([])).box);
  expect((await run('/model deepseek/deepseek-flash', undefined)).said).toContain('not changed');
  expect(status().model).toBe('openai/scripted');
  await run('/provider deepseek', /flash/, MODEL_KEY);
  expect(status().model).toBe('deepseek/deepseek-flash');
});
