import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { answerAgent } from '../../src/fleet/messages/approve-deny.ts';
import { readAgentStatus } from '../../src/fleet/status/read-status.ts';
import { requestedChange } from '../support/requested-change.ts';
import { writeFiles } from '../support/sandbox.ts';
import { gate, open } from '../support/stubs.ts';
import { anthropic } from './support/anthropic.ts';
import { checkFork } from './support/forking.ts';
import { answerForm, askForm, FORM_ANSWERS, FORM_RESULT, lastResult } from './support/questions.ts';
import { realSandbox } from './support/sandbox.ts';
import { FILE_CONTENT, REPLY, TOKENS } from './support/script.ts';

async function setUp({ trusted = true, settings = {}, args = [], env = {} } = {}) {
  const box = await realSandbox({
    dialect: anthropic,
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_AUTH_TOKEN: 'made-up',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      ENABLE_TOOL_SEARCH: 'false',
      ...env,
    }),
    config: JSON.stringify({
      agents: { cc: { use: 'claude', args: ['--permission-mode', 'manual', ...args] } },
    }),
  });
  const projects = trusted ? { [box.repo.dir]: { hasTrustDialogAccepted: true } } : {};
  writeFiles(box.home, {
    '.claude.json': JSON.stringify({ hasCompletedOnboarding: true, projects }),
    '.claude/settings.json': JSON.stringify(settings),
  });
  const send = (...words) => box.json(['send', 'ann', ...words]);
  const finish = () => box.must('wait', 'ann', '--timeout', '60s');
  return {
    ...box,
    send,
    finish,
    begin: (words, input = undefined) => box.launch('ann', ['--agents', 'cc', ...words], input),
    /** Sends a message, waits for its turn to end, and gives what the model got. */
    async say(text) {
      expect(await send('--', text)).toMatchObject({ confirmed: true });
      await finish();
      return box.model.heard().at(-1);
    },
  };
}

const asking = (action) => ({ status: 'waiting', request: { kind: 'tool', action } });

test('from the first start to a checkpoint, with tmux killed on the way', async () => {
  const box = await setUp({ trusted: false });
  const ann = await box.begin(['--model', 'claude-sonnet-5-6', '--', '--first RUN<<touch made.txt>>']);
  await ann.until({ request: { kind: 'trust', action: { type: 'trust', folder: ann.worktree } } });
  await box.must('approve', 'ann');

  const { request } = await ann.until(
    asking({ type: 'shell', command: 'touch made.txt', cwd: ann.worktree }),
  );
  expect(box.model.requests[0].model).toBe('claude-sonnet-5-6');
  const refused = await box.muster(['send', 'ann', 'yes']);
  expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('waiting for an answer') });
  // On "Yes, and always allow".
  ann.press('Down');
  await expect.poll(ann.screen).toContain('❯ 2.');
  expect((await ann.view()).request).toEqual(request);
  expect(ann.has('made.txt')).toBe(false);
  await box.must('approve', 'ann');
  await box.finish();
  expect(ann.has('made.txt')).toBe(true);

  const denied = path.join(ann.worktree, 'denied.txt');
  await box.send(`WRITE<<${denied}>>`);
  await ann.until(asking({ type: 'write', paths: [denied] }));
  expect((await requestedChange(box, 'ann')).patch).toContain(`+${FILE_CONTENT.trim()}`);
  await box.must('deny', 'ann');
  await ann.until({ status: 'ready', outcome: 'interrupted', detail: 'interrupted', failed: false });

  await box.send(`WRITE<<${path.join(ann.worktree, 'kept.txt')}>>`);
  await ann.until('waiting');
  await box.must('approve', 'ann');
  await box.finish();
  const used = () => ({
    inputTokens: box.model.requests.length * TOKENS.input,
    outputTokens: box.model.requests.length * TOKENS.output,
    costUsd: expect.any(Number),
  });
  const before = await ann.until({ usage: used() });

  box.tmux('kill-server');
  expect(await ann.until('stopped')).toMatchObject({ outcome: 'finished', lastMessage: REPLY });
  const asked = box.model.requests.length;
  await box.must('resume', 'ann');
  expect(await ann.until('ready')).toMatchObject({ outcome: 'finished' });
  expect(box.model.requests).toHaveLength(asked);
  expect(await box.say('carry on')).toBe('carry on');
  expect(box.model.heard().join('\n')).toContain('--first RUN<<touch made.txt>>');
  await ann.until({ usage: used() });
  await expect.poll(async () => (await ann.view()).usage.costUsd).toBeGreaterThan(before.usage.costUsd);

  await box.must('checkpoint', 'ann', 'Add two files');
  expect(box.repo.git('ls-files').split('\n')).toEqual(['README.md', 'kept.txt', 'made.txt', 'muster.yaml']);
  expect(box.repo.read('kept.txt')).toBe(FILE_CONTENT);
  expect(ann.git('status', '--porcelain', '--ignored')).toBe('');
});

test('a request is answered the instant it shows, also beside the pane of changes', async () => {
  const box = await setUp({ trusted: false });
  const ann = await box.begin(['hello']);
  // In this process, since the time that a command takes to start would hide the race.
  async function answerAtOnce(answer) {
    const agent = box.state().agents[ann.session];
    const look = async () => (await readAgentStatus(box.context(), agent)).request;
    await expect.poll(look, { interval: 1 }).toBeDefined();
    return (await answerAgent(box.context(), { name: 'ann', answer })).request;
  }
  expect((await answerAtOnce('approve')).kind).toBe('trust');
  await box.finish();

  for (const [name, answer] of Object.entries({ one: 'approve', two: 'deny', three: 'approve' })) {
    const file = path.join(ann.worktree, name);
    const [, request] = await Promise.all([box.send(`WRITE<<${file}>>`), answerAtOnce(answer)]);
    expect(request.action).toEqual({ type: 'write', paths: [file] });
    await box.finish();
    await expect.poll(ann.screen).toContain('/diff to close');
  }
  expect(ann.git('status', '--porcelain')).toBe('?? one\n?? three');
});

test('a message stays a message, and a draft stays a draft', async () => {
  const box = await setUp();
  const ann = await box.begin(['doctor']);
  await box.finish();
  expect(box.model.heard().at(-1).trim()).toBe('doctor');

  expect(await box.say('!touch ran.txt')).toBe(' !touch ran.txt');
  expect(ann.has('ran.txt')).toBe(false);
  expect(await box.say('/clear')).toBe('\\/clear');
  expect(await box.say('exit')).toBe('\\exit');
  for (const text of ['ends with \\', 'two\nlines :smile', 'see @READ'])
    expect(await box.say(text)).toBe(text);
  const long = 'a line of a long message\n'.repeat(8000).trim();
  await box.json(['send', 'ann', '--file', '-'], { input: long });
  await box.finish();
  expect(box.model.heard().at(-1).includes(long)).toBe(true);

  await box.send('--raw', '!touch raw.txt');
  await expect.poll(() => ann.has('raw.txt')).toBe(true);
  await box.finish();

  ann.press('my own draft');
  await expect.poll(ann.screen).toContain('my own draft');
  expect(await box.say('alone')).toBe('alone');
  await expect.poll(ann.screen).toMatch(/^❯\smy own draft/m);

  const hidden = await box.muster(['send', 'ann', '\u200b/clear']);
  expect(hidden).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('invisible characters') });
});

test('queued turns, Esc, an API error, a question and look-alike prose', async () => {
  const box = await setUp();
  const ann = await box.begin(['SLOW<<one>>']);
  await expect.poll(box.model.holding).toBe(1);
  expect((await ann.view()).status).toBe('running');
  expect(await box.send('queued')).toMatchObject({ confirmed: true });
  expect(await box.send('SLOW<<two>>')).toMatchObject({ confirmed: true });
  const waited = box.json(['wait', 'ann']);
  box.model.release();
  await expect.poll(() => box.model.heard().at(-1)).toContain('SLOW<<two>>');
  await expect.poll(ann.screen).toContain('esc to interrupt');
  ann.press('Escape');
  expect(JSON.stringify(await waited)).toContain('"detail":"interrupted"');

  await box.send('FAIL<<no such luck>>');
  await ann.until({ status: 'ready', failed: true, detail: 'API Error: 400 no such luck' });

  await box.send('ASK<<Which colour?>>');
  await ann.until({ status: 'waiting', request: { kind: 'question', summary: 'Which colour?' } });
  expect((await box.muster(['approve', 'ann'])).exitCode).toBe(1);
  await answerForm(box, ann, ['blue']);
  expect(lastResult(box)).toContain('Blue');
  await box.send(askForm('AskUserQuestion'));
  await answerForm(box, ann, FORM_ANSWERS);
  expect(lastResult(box)).toMatch(FORM_RESULT);
  await box.finish();

  await box.say('SAY<<Do you want to proceed?\n❯ 1. Yes\n  2. No\n\ntab to amend · esc to cancel>>');
  expect(await ann.view()).toMatchObject({ status: 'ready', failed: false, request: null, detail: null });

  await box.send('--raw', '/help');
  await ann.until({ status: 'waiting', request: { kind: 'other' } });
});

test('each request is told from the next, in a terminal of 80 by 24', async () => {
  const server = path.join(import.meta.dirname, 'support/mcp-server.mjs');
  const mcpServers = { kit: { command: process.execPath, args: [server] } };
  const box = await setUp({ args: ['--mcp-config', JSON.stringify({ mcpServers })] });
  const ann = await box.begin([
    'TOOL<<Bash [{"command":"echo x | tee -a log"},{"command":"echo x | tee -a log"}]>>',
  ]);
  box.tmux('resize-window', '-t', `=${ann.session}:agent`, '-x', '80', '-y', '24');
  const first = await ann.until(asking({ command: 'echo x | tee -a log' }));
  await box.must('approve', 'ann');
  const second = await ann.until(asking({ command: 'echo x | tee -a log' }));
  expect(second.request.id).not.toBe(first.request.id);
  ann.press('a draft');
  await expect.poll(ann.screen).toContain('Send or clear your message');
  expect((await ann.view()).request).toEqual(second.request);
  await box.must('approve', 'ann');
  await box.finish();
  expect(ann.read('log')).toBe('x\nx\n');

  writeFiles(box.root, { 'one.txt': '1', 'two.txt': '2' });
  const files = ['one.txt', 'two.txt'].map((name) => path.join(box.root, name));
  await box.send(`TOOL<<Read ${JSON.stringify(files.map((file) => ({ file_path: file })))}>>`);
  for (const file of files) {
    await ann.until(asking({ type: 'read', paths: [file] }));
    await box.must('approve', 'ann');
  }
  await box.finish();

  const command = Array.from({ length: 40 }, (_, n) => `touch f${n}`).join('\n');
  const log = path.join(ann.worktree, 'log');
  const url = `${box.model.url}/page`;
  const content = 'line\n'.repeat(60);
  for (const [name, input, action] of [
    ['Bash', { command }, { type: 'shell', command }],
    ['Write', { file_path: `${log}2`, content }, { type: 'write', paths: [`${log}2`] }],
    ['WebFetch', { url, prompt: 'read it' }, { type: 'fetch', url }],
    ['mcp__kit__ping', {}, { type: 'tool', name: 'mcp__kit__ping' }],
  ]) {
    await box.send(`TOOL<<${name} ${JSON.stringify(input)}>>`);
    await ann.until(asking(action));
    await box.must('deny', 'ann');
    await box.finish();
  }
  expect(ann.git('status', '--porcelain')).toBe('?? log');
});

test("the user's own settings still hold, and a prompt may be over the argument limit", async () => {
  const hooks = { Stop: [{ hooks: [{ type: 'command', command: 'touch "$HOME/stopped"' }] }] };
  const box = await setUp({
    trusted: false,
    settings: { statusLine: { type: 'command', command: 'grep -o total_cost_usd | sed "s/^/mine: /"' } },
    args: ['--settings', JSON.stringify({ hooks }), '--session-id', '6f1c7a52-3b1e-4c55-9d0a-2f4e8b7c9a10'],
  });
  const prompt = `${'a\tlong prompt\n'.repeat(15_000)}end`;
  const ann = await box.begin(['--file', '-'], prompt);
  await ann.until({ request: { kind: 'trust' } });
  await box.must('approve', 'ann');
  await box.finish();
  expect(box.model.heard().join('').includes(prompt)).toBe(true);
  expect(fs.existsSync(path.join(box.home, 'stopped'))).toBe(true);
  await expect.poll(ann.screen).toContain('mine: total_cost_usd');

  await box.must('stop', 'ann');
  await box.must('resume', 'ann');
  expect(await box.say('again')).toBe('again');
  expect(box.model.heard().join('').includes(prompt)).toBe(true);
});

test('with hooks switched off, all but the action is still known', async () => {
  const box = await setUp({ settings: { disableAllHooks: true } });
  const ann = await box.begin(['RUN<<touch made.txt>>']);
  await ann.until({ request: { kind: 'tool', summary: 'Bash command: touch made.txt', action: null } });
  await box.must('approve', 'ann');
  await box.finish();
  expect(ann.has('made.txt')).toBe(true);
  await box.say('FAIL<<no such luck>>');
  await ann.until({ failed: true, usage: { outputTokens: 2 * TOKENS.output, costUsd: null } });

  await box.must('stop', 'ann');
  await box.must('resume', 'ann');
  await box.say('again');
  expect(box.model.heard().join('\n')).toContain('RUN<<touch made.txt>>');
});

test('denying trust ends the program, and it can be resumed with no conversation', async () => {
  const box = await setUp({ trusted: false });
  const ann = await box.begin(['hello']);
  await ann.until({ request: { kind: 'trust' } });
  await box.must('deny', 'ann');
  await ann.until({ status: 'exited', exitCode: 1 });
  await box.must('resume', 'ann');
  await ann.until({ request: { kind: 'trust' } });
  await box.must('approve', 'ann');
  await ann.until('ready');

  await box.must('stop', 'ann');
  await box.must('resume', 'ann');
  expect(await box.say('at last')).toBe('at last');
});

test('the offer to use an API key is no tool request', async () => {
  const box = await setUp({ env: { ANTHROPIC_API_KEY: 'made-up-key-for-this-test' } });
  const ann = await box.begin(['hello']);
  const { request } = await ann.until('waiting');
  expect(request).toMatchObject({ kind: 'other', summary: expect.stringContaining('API key') });
  expect((await box.muster(['approve', 'ann'])).exitCode).toBe(1);
});

test('it has not finished while a background command runs', async () => {
  const box = await setUp({ args: ['--allowedTools=Bash'] });
  box.program('hold', gate('$1'));
  const hold = (name) => `TOOL<<Bash {"command":"hold ${name}","run_in_background":true}>>`;
  const working = { status: 'running', outcome: 'working', detail: 'a background command is running' };
  const ann = await box.begin([hold('first')]);
  await ann.until(working);
  open(box, 'first');
  await ann.until({ status: 'ready', outcome: 'finished' });
  expect(box.model.requests).toHaveLength(3);

  await box.send(hold('second'));
  await ann.until(working);
  box.tmux('kill-server');
  expect(await ann.until('stopped')).toMatchObject({ outcome: 'interrupted' });
  await box.must('resume', 'ann');
  await ann.until('ready');
});

test('it has not finished at a usage limit that it will go on from', async () => {
  const subscriber = { CLAUDE_CODE_OAUTH_TOKEN: 'made-up', CLAUDE_CODE_SUBSCRIPTION_TYPE: 'max' };
  const box = await setUp({ env: { ANTHROPIC_AUTH_TOKEN: undefined, ...subscriber } });
  const ann = await box.begin(['LIMIT<<3600>>']);
  const limit = { resets: expect.stringMatching(/^\d+(:\d\d)?[ap]m/) };
  const detail = expect.stringContaining('usage limit; continuing automatically at');
  await ann.until({ status: 'running', outcome: 'working', detail, limit });
  ann.press('Escape');
  await ann.until({
    status: 'ready',
    outcome: 'failed',
    detail: expect.stringContaining('5-hour limit'),
    limit,
  });
});

test('a fork goes on from the conversation, in its own worktree', async () => {
  const box = await setUp();
  await checkFork(box, await box.begin(['SAY<<first answer>>']));
});
