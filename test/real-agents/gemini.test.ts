import { expect, test } from 'vitest';
import { requestedChange } from '../support/requested-change.ts';
import { writeFiles } from '../support/sandbox.ts';
import { geminiApi } from './support/gemini-api.ts';
import { answerForm, askForm, FORM_ANSWERS, FORM_RESULT, lastResult } from './support/questions.ts';
import { realSandbox } from './support/sandbox.ts';
import { FILE_CONTENT, TOKENS } from './support/script.ts';

const MODEL = 'gemini-2.5-flash';
const GEMINI = ['--agents', 'gemini', '--model', MODEL];

async function setUp({ trusted }) {
  const box = await realSandbox({
    dialect: geminiApi,
    // To gemini, the tests' own SANDBOX variable means that it is in a container, where it doesn't restart.
    config: 'agents: {gemini: {use: gemini, env: {SANDBOX: ""}}}',
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'made-up', COLORTERM: 'truecolor' }),
  });
  writeFiles(box.home, {
    '.gemini/settings.json': JSON.stringify({ security: { auth: { selectedType: 'gemini-api-key' } } }),
    '.gemini/trustedFolders.json': JSON.stringify(trusted ? { [box.repo.dir]: 'TRUST_FOLDER' } : {}),
  });
  return box;
}

test('gemini, from the first prompt to a checkpoint', async () => {
  const box = await setUp({ trusted: true });
  const { model, must } = box;
  const sarah = await box.launch('sarah', [...GEMINI, '--', '-first RUN<<touch approved.txt>>']);
  const turn = async (message) => {
    expect(await box.json(['send', 'sarah', '--', message])).toMatchObject({ confirmed: true });
    await must('wait', 'sarah', '--until', 'ready,waiting', '--timeout', '60s');
    return sarah.view();
  };

  const asking = await sarah.until('waiting');
  expect(asking.request).toMatchObject({ kind: 'tool', summary: 'Shell: touch approved.txt' });
  expect(model.requests[0].model).toBe(MODEL);
  expect((await box.muster(['send', 'sarah', '1'])).stderr).toContain('nothing was sent');
  expect(sarah.has('approved.txt')).toBe(false);
  sarah.press('Down');
  await must('approve', 'sarah');
  await sarah.until('ready');
  expect(sarah.has('approved.txt')).toBe(true);

  // The approval was for once, so the same command asks again.
  const again = await turn('RUN<<touch approved.txt>>');
  expect(again.status).toBe('waiting');
  expect(again.request.id).not.toBe(asking.request.id);
  await must('deny', 'sarah');
  await sarah.until({ status: 'ready', outcome: 'interrupted' });

  expect((await turn('WRITE<<notes.txt>>')).request.summary).toBe('WriteFile: notes.txt');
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
  await turn(askForm('ask_user'));
  await answerForm(box, sarah, FORM_ANSWERS);
  expect(lastResult(box)).toMatch(FORM_RESULT);

  for (const [message, heard = message] of [
    ['!touch shell.txt'],
    ['/quit', 'Message: /quit'],
    ['a\n\tb \\'],
  ]) {
    expect((await turn(message)).status).toBe('ready');
    expect(model.heard().at(-1)).toBe(heard);
  }
  expect(sarah.has('shell.txt')).toBe(false);

  await must('send', 'sarah', 'SLOW<<one>>');
  await expect.poll(model.holding).toBe(1);
  expect((await sarah.view()).status).toBe('running');
  const long = Array.from({ length: 30 }, (_, n) => `line ${n}`).join('\n');
  expect(await box.json(['send', 'sarah', long])).toMatchObject({ confirmed: true });
  model.release();
  await must('wait', 'sarah', '--timeout', '60s');
  expect(model.heard().at(-1)).toBe(long);

  await must('send', 'sarah', 'SLOW<<two>>');
  await expect.poll(model.holding).toBe(1);
  sarah.press('Escape');
  await sarah.until({ status: 'ready', detail: 'interrupted' });

  expect(await turn('FAIL<<No such luck>>')).toMatchObject({
    status: 'ready',
    failed: true,
    detail: 'API Error: No such luck',
  });

  await must('send', 'sarah', '--raw', '!touch raw.txt');
  await expect.poll(() => sarah.has('raw.txt')).toBe(true);
  await sarah.until('ready');
  await turn('touch plain.txt');
  expect(model.heard().at(-1)).toBe('touch plain.txt');

  sarah.press('half a thought');
  await expect.poll(sarah.screen).toContain('half a thought');
  expect((await box.muster(['send', 'sarah', 'more'])).stderr).toContain('holds unsent text');

  // One reply was interrupted and one failed.
  const replies = model.requests.length - 2;
  expect((await sarah.view()).usage).toEqual({
    inputTokens: replies * TOKENS.input,
    outputTokens: replies * TOKENS.output,
    costUsd: null,
  });

  box.tmux('kill-server');
  expect(await sarah.until('stopped')).toMatchObject({ outcome: 'finished' });
  await must('resume', 'sarah');
  expect(await sarah.until('ready')).toMatchObject({ outcome: 'finished' });
  await turn('Still there?');
  expect(model.heard()).toEqual(expect.arrayContaining(['-first RUN<<touch approved.txt>>', 'Still there?']));

  await must('checkpoint', 'sarah', 'Add files');
  expect(box.repo.git('ls-files').split('\n')).toEqual([
    'README.md',
    'approved.txt',
    'muster.yaml',
    'notes.txt',
    'raw.txt',
  ]);
});

test('in a repository that gemini does not trust, the prompt runs once and trust is asked for later', async () => {
  const box = await setUp({ trusted: false });
  const sarah = await box.launch('sarah', [...GEMINI, 'Hello']);
  await box.must('wait', 'sarah', '--timeout', '90s');
  expect(sarah.screen()).toContain('untrusted');

  await box.must('stop', 'sarah');
  await box.must('resume', 'sarah');
  await sarah.until({ status: 'waiting', request: { kind: 'trust' } });
  await box.must('approve', 'sarah');
  await sarah.until('ready');
  expect(box.model.requests).toHaveLength(1);
  expect(await box.json(['send', 'sarah', 'Again'])).toMatchObject({ confirmed: true });
  await box.must('wait', 'sarah', '--timeout', '60s');
  expect(box.model.heard().slice(-2)).toEqual(['Hello', 'Again']);
});

test('a usage limit shows with its end', async () => {
  const box = await setUp({ trusted: true });
  const sarah = await box.launch('sarah', [...GEMINI, 'LIMIT<<3600>>']);
  await sarah.until({ status: 'waiting', limit: { resets: expect.stringMatching(/^\d+:\d\d\s[AP]M/) } });
  sarah.press('2');
  await sarah.until({ status: 'ready', outcome: 'failed', limit: { resets: null } });
});
