import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { dialogId } from '../../../src/agents/dialog.ts';
import { gemini } from '../../../src/agents/programs/gemini/gemini.ts';
import { writeFiles } from '../../support/sandbox.ts';

const WORKTREE = '/home/user/shop';
const READY = '◇  Ready (shop)';
const WORKING = '✦  Working… (shop)';
const ASKING = '✋  Action Required (shop)';

const fixture = (name) =>
  fs.readFileSync(path.join(import.meta.dirname, '../../fixtures/programs/gemini', name), 'utf8');
const CHAT = fixture('chat.jsonl').split('\n');
/** How many lines the transcript had at each moment. */
const AT = { start: 2, shell: 5, replied: 8, write: 11, error: 20, interrupted: 23, end: 25 };

function homeWith(files) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'muster-'));
  onTestFinished(() => fs.rmSync(home, { recursive: true }));
  writeFiles(path.join(home, '.gemini'), files);
  return home;
}

function tracesAt(lines, edit = (text) => text) {
  const home = homeWith({
    'projects.json': JSON.stringify({ projects: { [WORKTREE]: 'shop' } }),
    'tmp/shop/chats/session.jsonl': edit(CHAT.slice(0, lines).join('\n')),
  });
  const history = [{ name: 'launch', at: 0, payload: { home: path.join(home, '.gemini') } }];
  return { dir: '/', worktree: WORKTREE, history, events: history };
}

const NO_TRACES = { dir: '/', worktree: WORKTREE, history: [], events: [] };
const read = (name, title, traces = NO_TRACES) =>
  gemini.read({ ...traces, title, screen: fixture(`${name}.txt`) });

describe('status', () => {
  test.each([
    ['idle', READY, { status: 'ready', turns: 0 }],
    ['denied', READY, { status: 'ready', turns: undefined }],
    ['leftover', READY, { status: 'ready' }],
    ['shell-mode', READY, { status: 'ready' }],
    ['error', READY, { status: 'ready', failed: true }],
    ['working', WORKING, { status: 'running' }],
    ['queued', WORKING, { status: 'running' }],
    [
      'trust',
      WORKING,
      { status: 'waiting', dialog: { kind: 'trust', action: { type: 'trust', folder: WORKTREE } } },
    ],
    ['shell', ASKING, { dialog: { kind: 'tool', summary: 'Shell: touch b.txt', action: undefined } }],
    ['question', ASKING, { dialog: { kind: 'question', summary: 'Which colour?' } }],
  ])('%s, with its title and from the screen alone', (name, title, expected) => {
    expect(read(name, title)).toMatchObject(expected);
    expect(read(name, 'hostname')).toMatchObject(expected);
  });

  test('a dialog that is not known is waiting, though the title says ready', () => {
    expect(read('model', READY).dialog).toEqual({ kind: 'other', summary: 'Select Model' });
  });

  test('prose that imitates a dialog, a spinner and an error is none of them', () => {
    expect(read('prose', READY)).toEqual({ status: 'ready' });
  });

  test('it is not ready while a message is queued', () => {
    const screen = fixture('queued.txt').replace(/. Thinking.*/, '');
    expect(gemini.read({ ...NO_TRACES, title: READY, screen }).status).toBe('running');
  });

  test.each(['', '$ ls\nREADME.md', ' > a quotation', '╭──╮\n│ a box │\n╰──╯'])(
    '%j is not its screen',
    (screen) => {
      expect(gemini.read({ ...NO_TRACES, title: 'hostname', screen })).toBeUndefined();
    },
  );

  test('a resumed launch is not ready until it has loaded the conversation', () => {
    const traces = tracesAt(AT.end);
    const [launch] = traces.events;
    launch.payload.resumed = JSON.parse(CHAT[0]).sessionId;
    launch.at = Date.now() - 1000;
    const transcript = path.join(launch.payload.home, 'tmp/shop/chats/session.jsonl');
    fs.utimesSync(transcript, 0, 0);
    expect(read('denied', READY, traces)).toBeUndefined();
    fs.appendFileSync(transcript, '\n');
    expect(read('denied', READY, traces).status).toBe('ready');
    // After a restart the input box is drawn under the old frame, and the banner only later.
    for (const line of [' Gemini CLI is restarting to apply the trust changes...', ' Gemini CLI v0.72.0']) {
      const screen = `✦ Done.\n${line}\n${fixture('idle.txt')}`;
      expect(gemini.read({ ...traces, title: READY, screen }), line).toBeUndefined();
    }
  });

  test('the transcript says how the turn ended, and tells one turn from the next', () => {
    const [failed, interrupted, done] = [AT.error, AT.interrupted, AT.end].map((at) =>
      read('idle', READY, tracesAt(at)),
    );
    expect(failed).toMatchObject({ failed: true, detail: 'API Error: The request was refused' });
    expect(interrupted.detail).toBe('interrupted');
    expect(done).toEqual({ status: 'ready', mark: expect.any(String) });
    expect(done.mark).not.toBe(interrupted.mark);
  });
});

describe('requests', () => {
  test('each of a batch is read whole, even when the screen cuts it', () => {
    const [first, second] = ['shell', 'shell-cut'].map(
      (name) => read(name, ASKING, tracesAt(AT.shell)).dialog,
    );
    expect(first.action).toEqual({ type: 'shell', command: 'touch b.txt' });
    expect(second.action).toEqual({
      type: 'shell',
      command: expect.stringMatching(/^echo one .* > c.txt\nrm b.txt$/),
      cwd: '.',
    });
    expect(dialogId(first)).not.toBe(dialogId(second));
  });

  test('a write names its file', () => {
    expect(read('write', ASKING, tracesAt(AT.write)).dialog.action).toEqual({
      type: 'write',
      paths: ['src/n.txt'],
    });
  });

  test.each([
    [
      'another command is on the screen',
      AT.shell,
      (text) => text.replaceAll('touch b.txt', 'touch b.txt; id'),
    ],
    [
      'a subagent may be the one asking',
      AT.shell,
      (text) =>
        text.replace(/"name":"run_shell_command"(,"args":\{"command":"echo)/, '"name":"invoke_agent"$1'),
    ],
    ['the recorded call is over', AT.replied, undefined],
  ])('there is no action when %s', (_, at, edit) => {
    expect(read('shell', ASKING, tracesAt(at, edit)).dialog).toMatchObject({
      kind: 'tool',
      action: undefined,
    });
  });
});

test('usage counts each reply once, with thinking as output', () => {
  expect(gemini.usage(tracesAt(AT.end))).toEqual({ inputTokens: 5000, outputTokens: 275, costUsd: null });
  expect(gemini.usage(tracesAt(AT.start))).toBeUndefined();
});

test('only a conversation with something in it is resumed', () => {
  expect(gemini.conversation(tracesAt(AT.end))).toBe(JSON.parse(CHAT[0]).sessionId);
  expect(gemini.conversation(tracesAt(AT.start))).toBeUndefined();
  const onlyFailed = () => [...CHAT.slice(0, AT.start), ...CHAT.slice(16, AT.error)].join('\n');
  expect(gemini.conversation(tracesAt(0, onlyFailed))).toBeUndefined();
});

describe('launch', () => {
  const launch = (given, files = {}) =>
    gemini.launch({
      prompt: '',
      worktree: '/trees/sarah',
      env: { HOME: homeWith(files), MUSTER_CHECKOUT: WORKTREE },
      ...given,
    });

  test.each([
    [{}, []],
    [{ prompt: '-x', model: 'pro' }, ['--model=pro', '--prompt-interactive=-x']],
    [{ prompt: '/quit' }, ['--prompt-interactive=Message: /quit']],
    [{ conversation: 'id' }, ['--resume=id']],
    [{ conversation: 'id', prompt: 'x' }, ['--prompt-interactive=x']],
  ])('%j', (given, args) => expect(launch(given).args).toEqual(args));

  test('no flag is given twice', () => {
    const own = ['-m', 'flash', '--resume', '--yolo'];
    expect(launch({ own }).own).toEqual(own);
    expect(launch({ own, model: 'pro', conversation: 'id' }).own).toEqual(['--yolo']);
  });

  test.each([
    [{}, 'x', 'false'],
    [{}, '', undefined],
    [{ [WORKTREE]: 'TRUST_FOLDER' }, 'x', 'true'],
    [{ '/home/user/other': 'TRUST_PARENT' }, '', 'true'],
    [{ '/home': 'TRUST_FOLDER', [WORKTREE]: 'DO_NOT_TRUST' }, 'x', 'false'],
    [{ [WORKTREE]: 'TRUST_FOLDER', '/trees': 'DO_NOT_TRUST' }, 'x', undefined],
  ])('with trusted folders %j and the prompt %j, trust is %s', (rules, prompt, trust) => {
    const { env } = launch({ prompt }, { 'trustedFolders.json': JSON.stringify(rules) });
    expect(env.GEMINI_CLI_TRUST_WORKSPACE).toBe(trust);
  });

  test('trust is left alone when the user has turned it off', () => {
    const settings = '// mine\n{"security": {"folderTrust": {"enabled": false}}}';
    expect(launch({ prompt: 'x' }, { 'settings.json': settings }).env).toEqual({});
  });
});

test.each([
  [AT.start, undefined],
  [4, 'interrupted'],
  [AT.shell, 'interrupted'],
  [AT.replied, 'finished'],
  [AT.replied + 1, 'interrupted'],
  [AT.error, 'failed'],
  [AT.interrupted, 'interrupted'],
  [AT.end, 'finished'],
])('the last ending after %i lines of the transcript is %s', (lines, outcome) =>
  expect(gemini.lastEnding(tracesAt(lines))?.outcome).toBe(outcome),
);
