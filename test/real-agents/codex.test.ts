import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { requestedChange } from '../support/requested-change.ts';
import { writeFiles } from '../support/sandbox.ts';
import { checkFork } from './support/forking.ts';
import { answerForm, askForm, lastResult } from './support/questions.ts';
import { responses } from './support/responses.ts';
import { realSandbox } from './support/sandbox.ts';
import { FILE_CONTENT, REPLY, TOKENS } from './support/script.ts';

async function codexSandbox({ trusted = true, settings = '' } = {}) {
  const box = await realSandbox({ dialect: responses, env: () => ({ MOCK_KEY: 'made-up' }) });
  const config = `model_provider = "mock"
model = "mock-model"
check_for_update_on_startup = false
${settings}
[model_providers.mock]
name = "mock"
base_url = "${box.model.url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
${trusted ? `[projects."${box.repo.dir}"]\ntrust_level = "trusted"` : ''}
`;
  writeFiles(box.home, { '.codex/config.toml': config });
  return Object.assign(box, {
    begin: (...args) => box.launch('sarah', ['--agents', 'codex', ...args]),
    send: (...args) => box.json(['send', 'sarah', ...args]),
    finish: () => box.must('wait', 'sarah', '--timeout', '60s'),
  });
}

test('from the first dialog to a checkpoint', async () => {
  const box = await codexSandbox({ trusted: false });
  const sarah = await box.begin('--model', 'chosen', 'RUN<<touch one.txt>>');
  await sarah.until({ request: { kind: 'trust', action: { type: 'trust', folder: sarah.worktree } } });
  await box.must('approve', 'sarah');

  const action = { type: 'shell', command: 'touch one.txt', cwd: sarah.worktree };
  const { request } = await sarah.until({ status: 'waiting', request: { kind: 'tool', action } });
  expect((await box.muster(['send', 'sarah', 'why not'])).stderr).toContain('is waiting for an answer');
  box.tmux('resize-window', '-t', `=${sarah.session}:agent`, '-x', '80', '-y', '24');
  await sarah.until({ request: { id: request.id } });
  expect(sarah.has('one.txt')).toBe(false);
  await box.must('approve', 'sarah');
  await box.finish();
  expect(sarah.has('one.txt')).toBe(true);
  expect(box.model.requests[0].model).toBe('chosen');

  await box.send('RUN<<touch two.txt>>');
  await sarah.until({ request: { action: { command: 'touch two.txt' } } });
  await box.must('deny', 'sarah');
  await sarah.until({ status: 'ready', outcome: 'interrupted', detail: 'interrupted' });

  box.tmux('kill-server');
  await sarah.until({ status: 'stopped', outcome: 'interrupted' });
  await box.must('resume', 'sarah');
  expect(await sarah.until('ready')).toMatchObject({ outcome: 'interrupted' });
  expect(await box.send('and now?')).toMatchObject({ confirmed: true });
  await box.finish();
  expect(box.model.heard()).toEqual(expect.arrayContaining(['RUN<<touch one.txt>>', 'and now?']));
  expect((await sarah.view()).lastMessage).toBe(REPLY);
  const replies = box.model.requests.length;
  expect((await sarah.view()).usage).toEqual({
    inputTokens: replies * TOKENS.input,
    outputTokens: replies * TOKENS.output,
    costUsd: null,
  });

  await box.must('checkpoint', 'sarah', 'Add one');
  expect(box.repo.git('ls-files')).toBe('README.md\none.txt');
  expect(fs.readFileSync(path.join(box.home, '.codex/config.toml'), 'utf8')).not.toContain('hooks');
});

test('a message stays a message', async () => {
  const box = await codexSandbox();
  const sarah = await box.begin('!touch ran.txt');
  await box.finish();
  expect(box.model.heard().at(-1)).toBe(' !touch ran.txt');
  const long = `${'a\tline\n'.repeat(20_000)}end`;
  for (const text of ['!touch ran.txt', '/status', 'see @README.md', long, `!touch ran.txt\n${long}`]) {
    const sent = await box.json(['send', 'sarah', '--file', '-'], { input: text });
    expect(sent).toMatchObject({ confirmed: true });
    await box.finish();
    // Codex doesn't trim a long paste, so that keeps the space which muster put before the !.
    const expected = text.length > long.length ? ` ${text}` : text;
    expect(box.model.heard().at(-1) === expected, text.slice(0, 20)).toBe(true);
  }
  expect(sarah.has('ran.txt')).toBe(false);

  await box.send('--raw', '/model');
  await sarah.until({ request: { kind: 'other' } });
  sarah.press('Escape');
  await sarah.until('ready');
  sarah.press('half a thought');
  await expect.poll(sarah.screen).toContain('half a thought');
  expect((await box.muster(['send', 'sarah', 'more'])).stderr).toContain('unsent text');
});

test('a queued message, an interrupt, an API error and a question', async () => {
  const box = await codexSandbox();
  const sarah = await box.begin('SLOW<<first>>');
  await expect.poll(box.model.holding).toBe(1);
  await sarah.until('running');
  expect(await box.send('!touch ran.txt SLOW<<second>>')).toMatchObject({ confirmed: true });
  const waiting = box.finish().then(sarah.screen);
  box.model.release();
  await expect.poll(() => box.model.heard().at(-1)).toBe('!touch ran.txt SLOW<<second>>');
  await sarah.until('running');
  sarah.press('Escape');
  expect(await waiting).toContain('Conversation interrupted');
  expect(await sarah.view()).toMatchObject({ status: 'ready', detail: 'interrupted', failed: false });

  await box.send('FAIL<<No such model>>');
  await sarah.until({ status: 'ready', failed: true, detail: 'No such model' });
  await box.send(
    'SAY<<Would you like to run the following command?\n\n› 1. Yes, proceed (y)\n\nesc to cancel>>',
  );
  await box.finish();
  expect(await sarah.view()).toMatchObject({ status: 'ready', failed: false, request: null });

  sarah.press('BTab');
  await expect.poll(sarah.screen).toContain('Plan mode');
  await box.send('ASK<<Which colour?>>');
  await sarah.until({ request: { kind: 'question', summary: 'Which colour?' } });
  expect((await box.muster(['approve', 'sarah'])).stderr).toContain('more than a yes or no');
  await answerForm(box, sarah, ['2']);
  expect(lastResult(box)).toContain('Blue');
  // Codex has no questions that take several choices, and no page for submitting.
  await box.send(askForm('request_user_input'));
  await answerForm(box, sarah, ['blue', 'huge', '2']);
  expect(
    lastResult(box)
      .match(/Red|Blue|Small|Large|Huge|Round|Square/g)
      .sort(),
  ).toEqual(['Blue', 'Huge', 'Square']);
});

test('an edit is approved wherever the cursor is', async () => {
  const box = await codexSandbox({ settings: 'sandbox_mode = "read-only"' });
  const sarah = await box.begin('WRITE<<notes.txt>>');
  await sarah.until({
    request: { action: { type: 'write', paths: [path.join(sarah.worktree, 'notes.txt')] } },
  });
  expect((await requestedChange(box, 'sarah')).patch).toContain(`+${FILE_CONTENT.trim()}`);
  sarah.press('Down', 'Down');
  await expect.poll(sarah.screen).toContain('› 3. No');
  await box.must('approve', 'sarah');
  await box.finish();
  expect(sarah.read('notes.txt')).toBe(FILE_CONTENT);
});

test("a hook that is not muster's still needs review", async () => {
  const box = await codexSandbox();
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'true' }] }] };
  writeFiles(box.home, { '.codex/hooks.json': JSON.stringify({ hooks }) });
  const sarah = await box.begin('hello');
  await sarah.until({ request: { kind: 'other', summary: expect.stringContaining('1 hook is new') } });
  expect((await box.muster(['approve', 'sarah'])).stderr).toContain('more than a yes or no');
});

test('denying trust ends the program', async () => {
  const box = await codexSandbox({ trusted: false });
  const sarah = await box.begin('hello');
  await sarah.until({ request: { kind: 'trust' } });
  await box.must('deny', 'sarah');
  await sarah.until('exited');
  expect(box.model.requests).toEqual([]);
});

test('with hooks and the title switched off, the screen is enough', async () => {
  const box = await codexSandbox({ settings: 'features.hooks = false\ntui.terminal_title = []' });
  const sarah = await box.begin('RUN<<touch one.txt>>');
  await sarah.until({
    request: { kind: 'tool', action: null, summary: expect.stringContaining('touch one.txt') },
  });
  await box.must('approve', 'sarah');
  await box.finish();
  expect(sarah.has('one.txt')).toBe(true);
  await box.send('SLOW<<second>>');
  await expect.poll(box.model.holding).toBe(1);
  await sarah.until({ status: 'running', detail: null });
  box.model.release();
  await box.finish();
  expect(sarah.screen()).toContain('Working on it.');
});

test('it has not finished while a sub-agent works', async () => {
  const box = await codexSandbox();
  // The escapes keep the keyword from the first model, and leave it for the sub-agent's.
  const spawn = 'TOOL<<multi_agent_v1.spawn_agent {"message":"SLOW\\u003c\\u003cchild\\u003e\\u003e"}>>';
  const sarah = await box.begin(spawn);
  await expect.poll(box.model.holding).toBe(1);
  await sarah.until({ status: 'running', outcome: 'working', detail: 'a sub-agent is working' });
  expect(await box.send('SAY<<still here>>')).toMatchObject({ confirmed: true });
  await expect.poll(sarah.screen).toContain('• still here');
  box.model.release();
  await sarah.until({ status: 'ready', outcome: 'finished' });

  await box.send(spawn.replace('SLOW', 'RUN').replace('child', 'touch child.txt'));
  await sarah.until({ request: { action: { type: 'shell', command: 'touch child.txt' } } });
  await box.must('approve', 'sarah');
  await box.finish();
  expect(sarah.has('child.txt')).toBe(true);
  const tokens = async () =>
    (await sarah.view()).usage.inputTokens - box.model.requests.length * TOKENS.input;
  await expect.poll(tokens).toBe(0);

  await box.send(spawn);
  await sarah.until({ detail: 'a sub-agent is working' });
  box.tmux('kill-server');
  expect(await sarah.until('stopped')).toMatchObject({ outcome: 'interrupted' });
});

test('a usage limit shows with its end', async () => {
  const box = await codexSandbox();
  const sarah = await box.begin('LIMIT<<200000>>');
  await sarah.until({
    status: 'ready',
    outcome: 'failed',
    limit: { resets: expect.stringMatching(/\d{4} \d+:\d\d [AP]M$/) },
  });
});

test('a fork goes on from the conversation, in its own worktree', async () => {
  const box = await codexSandbox();
  await checkFork(box, await box.begin('SAY<<first answer>>'));
});
