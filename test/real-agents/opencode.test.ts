import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { requestedChange } from '../support/requested-change.ts';
import { writeFiles } from '../support/sandbox.ts';
import { chatCompletions } from './support/chat-completions.ts';
import { answerForm, askForm, FORM_ANSWERS, FORM_RESULT, lastResult } from './support/questions.ts';
import { realSandbox } from './support/sandbox.ts';
import { FILE_CONTENT, TOKENS } from './support/script.ts';

/** Dollars for a million tokens. */
const PRICE = { input: 3, output: 15 };

const OWN_PLUGIN = `import fs from 'node:fs';
export const Own = async () => (fs.writeFileSync(new URL('loaded', import.meta.url), ''), {});`;

async function setUp() {
  const box = await realSandbox({
    dialect: chatCompletions,
    env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_AUTOUPDATE: '1' }),
  });
  const scripted = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: `${box.model.url}/v1`, apiKey: 'made-up' },
    models: { usual: {}, chosen: { cost: PRICE } },
  };
  writeFiles(box.home, {
    'own/plugin.js': OWN_PLUGIN,
    '.config/opencode/opencode.json': JSON.stringify({
      model: 'scripted/usual',
      provider: { scripted },
      permission: { bash: 'ask', edit: 'ask' },
      plugin: [`file://${box.home}/own/plugin.js`],
    }),
  });
  return box;
}

test('opencode, from the first prompt to a checkpoint', async () => {
  const box = await setUp();
  const { model, must } = box;
  const prompt = `/first\t${'word '.repeat(40_000)}RUN<<touch approved.txt>>`;
  const sarah = await box.launch(
    'sarah',
    ['--agents', 'opencode', '--model', 'scripted/chosen', '--file', '-'],
    prompt,
  );
  const turn = async (message) => {
    expect(await box.json(['send', 'sarah', '--', message])).toMatchObject({ confirmed: true });
    await must('wait', 'sarah', '--until', 'ready,waiting', '--timeout', '60s');
    return sarah.view();
  };

  const asking = await sarah.until('waiting');
  expect(asking.request).toMatchObject({ kind: 'tool', summary: 'bash: touch approved.txt' });
  expect(model.heard()).toEqual([prompt]);
  expect(fs.existsSync(path.join(box.home, 'own/loaded'))).toBe(true);
  expect((await box.muster(['send', 'sarah', 'why?'])).stderr).toContain('nothing was sent');
  expect(sarah.has('approved.txt')).toBe(false);
  await expect.poll(sarah.screen).toContain('Allow always');
  sarah.press('Right');
  await must('approve', 'sarah');
  await sarah.until('ready');
  expect(sarah.has('approved.txt')).toBe(true);

  // The approval was for once, so the same command asks again.
  const again = await turn('RUN<<touch approved.txt>>');
  expect(again.status).toBe('waiting');
  expect(again.request.id).not.toBe(asking.request.id);
  await must('deny', 'sarah');
  await sarah.until({ status: 'ready', outcome: 'interrupted' });

  const inFolder = await turn('TOOL<<bash {"command": "ls", "description": "List", "workdir": "sub"}>>');
  expect(inFolder.request.action).toEqual({
    type: 'shell',
    command: 'ls',
    cwd: path.join(sarah.worktree, 'sub'),
  });
  await must('deny', 'sarah');
  await sarah.until('ready');

  expect((await turn('WRITE<<notes.txt>>')).request.summary).toBe('edit: notes.txt');
  expect((await requestedChange(box, 'sarah')).patch).toContain(`+${FILE_CONTENT.trim()}`);
  await must('approve', 'sarah');
  await sarah.until('ready');
  expect(sarah.read('notes.txt')).toBe(FILE_CONTENT);

  expect((await turn('ASK<<Which colour?>>')).request).toMatchObject({
    kind: 'question',
    summary: 'Which colour?',
  });
  await answerForm(box, sarah, ['blue']);
  expect(lastResult(box)).toContain('Blue');
  await turn(askForm('question'));
  await answerForm(box, sarah, FORM_ANSWERS);
  expect(lastResult(box)).toMatch(FORM_RESULT);

  await must('send', 'sarah', '--raw', '!touch raw.txt');
  await expect.poll(() => sarah.has('raw.txt')).toBe(true);
  await sarah.until('ready');

  sarah.press('C-p');
  await sarah.until({ status: 'waiting', request: { kind: 'other', summary: 'Commands' } });
  sarah.press('Escape');
  await sarah.until('ready');

  sarah.press('half a thought');
  for (const message of ['!touch shell.txt', '/exit', 'a\n\tb \\ ']) {
    expect((await turn(message)).status).toBe('ready');
    expect(model.heard().at(-1)).toBe(message);
  }
  expect(sarah.has('shell.txt')).toBe(false);
  expect(sarah.screen()).toContain('half a thought');

  await must('send', 'sarah', 'SLOW<<one>>');
  await expect.poll(model.holding).toBe(1);
  expect((await sarah.view()).status).toBe('running');
  expect(await box.json(['send', 'sarah', 'And then this'])).toMatchObject({ confirmed: true });
  model.release();
  await must('wait', 'sarah', '--timeout', '60s');
  expect(model.heard().at(-1)).toContain('And then this');

  await must('send', 'sarah', 'SLOW<<two>>');
  await expect.poll(model.holding).toBe(1);
  await expect.poll(sarah.screen).toContain('esc interrupt');
  sarah.press('Escape');
  await expect.poll(sarah.screen).toContain('esc again');
  sarah.press('Escape');
  await sarah.until({ status: 'ready', detail: 'interrupted' });

  expect(await turn('FAIL<<No such luck>>')).toMatchObject({
    status: 'ready',
    failed: true,
    detail: 'No such luck',
  });

  // One reply was interrupted and one failed.
  const replies = model.requests.length - 2;
  expect((await sarah.view()).usage).toEqual({
    inputTokens: replies * TOKENS.input,
    outputTokens: replies * TOKENS.output,
    costUsd: expect.closeTo((replies * (TOKENS.input * PRICE.input + TOKENS.output * PRICE.output)) / 1e6, 6),
  });

  box.tmux('kill-server');
  expect(await sarah.until('stopped')).toMatchObject({ outcome: 'failed', detail: 'No such luck' });
  await must('resume', 'sarah');
  expect(await sarah.until('ready')).toMatchObject({ outcome: 'failed', detail: 'No such luck' });
  await turn('Still there?');
  expect(model.heard()).toEqual(expect.arrayContaining([prompt, 'Still there?']));
  expect(new Set(model.requests.map((request) => request.model))).toEqual(new Set(['chosen']));

  await must('checkpoint', 'sarah', 'Add files');
  expect(box.repo.git('ls-files').split('\n')).toEqual(['README.md', 'approved.txt', 'notes.txt', 'raw.txt']);
});

test('a message stays in plan mode, and after /new goes to the new conversation', async () => {
  const box = await setUp();
  const sarah = await box.launch('sarah', ['--agents', 'opencode --agent plan', '--', '-first']);
  for (const words of [['Second'], ['--raw', '/new'], ['/third']]) {
    await box.must('wait', 'sarah', '--timeout', '90s');
    await box.must('send', 'sarah', ...words);
    if (words[0] === 'Second') await expect.poll(() => sarah.screen().match(/▣ {2}Plan/g)).toHaveLength(2);
    if (words[0] === '--raw') await expect.poll(sarah.screen).toContain('Ask anything');
  }
  await expect.poll(box.model.heard).toEqual([expect.stringMatching(/^Message: \/third/)]);
});

test('with plugins off, the screen gives the status and a request can be denied', async () => {
  const box = await setUp();
  const sarah = await box.launch('sarah', ['--agents', 'opencode --pure', 'RUN<<touch denied.txt>>']);
  await sarah.until({ status: 'waiting', request: { kind: 'tool', summary: 'bash: touch denied.txt' } });
  expect((await box.muster(['approve', 'sarah'])).stderr).toContain("can't be approved from here");
  await box.must('deny', 'sarah');
  await sarah.until({ status: 'ready', outcome: 'interrupted' });
  await box.must('send', 'sarah', 'Never mind');
  await expect.poll(() => box.model.heard().at(-1)).toBe('Never mind');
  await sarah.until({ status: 'ready', outcome: 'finished' });
  expect(sarah.has('denied.txt')).toBe(false);
});

test('a usage limit shows with its end', async () => {
  const box = await setUp();
  const sarah = await box.launch('sarah', ['--agents', 'opencode', 'LIMIT<<3600>>']);
  await sarah.until({ status: 'running', limit: { resets: expect.stringMatching(/, \d+:\d\d [AP]M/) } });
});
