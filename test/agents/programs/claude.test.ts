import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { dialogId } from '../../../src/agents/dialog.ts';
import { claude } from '../../../src/agents/programs/claude/claude.ts';
import { asMessage } from '../../../src/agents/programs/claude/input.ts';
import { readScreen } from '../../../src/agents/programs/claude/screen.ts';
import { KEYS } from '../../../src/tmux/input.ts';
import { writeFiles } from '../../support/sandbox.ts';

const FIXTURES = path.resolve(import.meta.dirname, '../../fixtures/programs');
const fixture = (name) => fs.readFileSync(path.join(FIXTURES, 'claude', name), 'utf8');
const REQUESTS = JSON.parse(fixture('requests.json'));
const WORKTREE = '/home/user/shop-wt';
const NOW = Date.now() - 60_000;

function scratch(files = {}) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'muster-'));
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  writeFiles(dir, files);
  return dir;
}

const event = (name, payload = undefined, at = NOW) => ({ name, payload, at });
const asked = (payload, at = NOW) => event('PermissionRequest', payload, at);
const started = (file = '/none/one.jsonl') =>
  event('SessionStart', { session_id: 'one', transcript_path: file });

/** With no `own`, the status file of the process, there is only the screen. */
function read(name, { own = undefined, events = [], screen = fixture(`${name}.txt`) } = {}) {
  const status = {
    sessionId: 'one',
    cwd: WORKTREE,
    kind: 'interactive',
    startedAt: NOW,
    statusUpdatedAt: NOW,
  };
  const dir = scratch(own && { 'sessions/7.json': JSON.stringify({ ...status, ...own }) });
  const all = [event('launch', { configDir: dir }, NOW - 5000), ...(own ? [started()] : []), ...events];
  return claude.read({ dir, worktree: WORKTREE, history: all, events: all, screen, title: '' });
}

const waiting = { status: 'waiting', waitingFor: 'permission prompt' };
const dialogOf = (name, ...events) => read(name, { own: waiting, events }).dialog;

describe('the screen alone', () => {
  test.each([
    ['fresh', { status: 'ready', turns: 0 }],
    ['idle', { status: 'ready' }],
    ['idle-status-line', { status: 'ready' }],
    ['look-alike', { status: 'ready' }],
    ['interrupted', { status: 'ready', detail: 'interrupted' }],
    ['error', { status: 'ready', failed: true, detail: 'API Error: 400 bad thing' }],
    ['working', { status: 'running' }],
    ['working-status-line', { status: 'running' }],
    ['working-draft', { status: 'running' }],
    ['queued', { status: 'running' }],
    ['trust', { dialog: { kind: 'trust', action: { type: 'trust', folder: WORKTREE } } }],
    ['shell', { dialog: { kind: 'tool', summary: 'Bash command: touch a.txt' } }],
    ['shell-draft', { dialog: { kind: 'tool', summary: 'Bash command: touch a.txt' } }],
    ['shell-tall', { dialog: { kind: 'tool' } }],
    ['write', { dialog: { kind: 'tool', summary: 'Do you want to create out.txt?' } }],
    ['write-beside-diff', { dialog: { kind: 'tool', summary: 'Do you want to create two.txt?' } }],
    ['question', { dialog: { kind: 'question', summary: 'Which colour?' } }],
    ['help', { dialog: { kind: 'other' } }],
  ])('%s', (name, activity) => expect(read(name)).toMatchObject(activity));

  test.each(['draft', 'transcript'])("doesn't say for %s", (name) => expect(read(name)).toBeUndefined());

  test.each(['', '$ ls\nREADME.md\n$ ', 'Do you want to proceed?\n❯ 1. Yes\n  2. No\n'])(
    "%j is not this program's",
    (screen) => expect(read('', { screen })).toBeUndefined(),
  );

  test("the trust dialog is known to be the worktree's when a narrow terminal wraps its path", () => {
    const screen = fixture('trust.txt').replace(
      ' Opened from /home/user/shop-wt',
      ' │ Opened from /home/user/sho\n │ p-wt',
    );
    expect(read('', { screen }).dialog.action).toEqual({ type: 'trust', folder: WORKTREE });
  });

  test('an input box is read when a short terminal has scrolled its first row away', () => {
    const rule = '─'.repeat(60);
    const screen = `● All done.\n\n─── ↑ 1 more ${rule}\n  the end of\n  a message\n${rule}\n  ⏸ manual mode on`;
    expect(readScreen(screen).input).toEqual({ text: 'the end of\n  a message', isShell: false });
  });

  test('a question is no request, whatever its words', () => {
    const screen = fixture('question.txt')
      .replace('  Which colour?', '  Do you want to proceed?')
      .replace('1. Red', '1. Yes')
      .replace('2. Blue', '2. No');
    expect(read('', { screen }).dialog.kind).toBe('question');
  });
});

describe("the program's own status", () => {
  const idle = { status: 'idle' };
  const [submitted, stopped] = [event('UserPromptSubmit'), event('Stop')];
  const failure = event('StopFailure', { last_assistant_message: 'API Error: 529' });

  test.each([
    ['a draft hides nothing', 'draft', idle, [submitted, stopped], { status: 'ready', turns: 1 }],
    ['busy beats an idle screen', 'idle', { status: 'busy' }, [], { status: 'running' }],
    ['a turn with no end was interrupted', 'draft', idle, [submitted], { detail: 'interrupted' }],
    ['so can a queued turn be', 'interrupted', idle, [submitted, stopped], { detail: 'interrupted' }],
    ['a failure', 'idle', idle, [submitted, failure], { failed: true, detail: 'API Error: 529' }],
    ['an unknown dialog', 'transcript', { status: 'waiting' }, [], { dialog: { kind: 'other' } }],
    ["an earlier launch's file", 'idle', { status: 'busy', startedAt: 1 }, [], { status: 'ready' }],
    ["another process's file", 'idle', { status: 'busy', sessionId: 'two' }, [], { status: 'ready' }],
  ])('%s', (_, name, own, events, activity) => expect(read(name, { own, events })).toMatchObject(activity));

  test.each([
    ['drawn', 'working'],
    ['drawn whole', 'write-half-drawn'],
    ['described by its hook', 'shell'],
  ])('a request is not reported while it is yet to be %s', (_, name) => {
    expect(read(name, { own: { ...waiting, statusUpdatedAt: Date.now() - 600 } }).status).toBe('running');
  });

  test('the trust dialog is itself or nothing, however little of it is drawn', () => {
    const whole = fixture('trust.txt');
    const kinds = [...whole.matchAll(/ \S|$/g)].map(
      ({ index }) => read('', { screen: whole.slice(0, index) })?.dialog?.kind,
    );
    expect(new Set(kinds)).toEqual(new Set([undefined, 'trust']));
  });

  test('a status that is being rewritten stands as it was', () => {
    const own = {
      sessionId: 'one',
      cwd: WORKTREE,
      kind: 'interactive',
      startedAt: NOW,
      statusUpdatedAt: NOW,
    };
    const dir = scratch({ 'sessions/7.json': JSON.stringify({ ...own, status: 'busy' }) });
    const events = [event('launch', { configDir: dir }), started()];
    const look = () => claude.read({ dir, worktree: WORKTREE, events, screen: fixture('idle.txt') }).status;
    expect(look()).toBe('running');
    writeFiles(dir, { 'sessions/7.json': '' });
    expect(look()).toBe('running');
    fs.rmSync(path.join(dir, 'sessions/7.json'));
    expect(look()).toBe('ready');
  });

  test('the moment between queued turns is not ready', () => {
    expect(read('idle', { own: { ...idle, statusUpdatedAt: Date.now() + 200 } }).status).toBe('running');
  });
});

describe('requests', () => {
  const shell = (name) => ({ type: 'shell', command: REQUESTS[name].tool_input.command, cwd: WORKTREE });
  const withCommand = (name, edit) => ({
    ...REQUESTS[name],
    tool_input: { command: edit(REQUESTS[name].tool_input.command) },
  });

  test.each([
    ['shell', shell('shell')],
    ['shell-narrow', shell('shell-narrow')],
    ['shell-tall', shell('shell-tall')],
    ['edit', { type: 'write', paths: [`${WORKTREE}/e.txt`] }],
    ['read-first', { type: 'read', paths: ['/etc/hostname'] }],
    ['read-second', { type: 'read', paths: ['/etc/passwd'] }],
    ['fetch', { type: 'fetch', url: REQUESTS.fetch.tool_input.url }],
  ])('%s is picked from among them all', (name, action) => {
    expect(dialogOf(name, ...Object.values(REQUESTS).map((each) => asked(each))).action).toEqual(action);
  });

  test.each(['write', 'write-narrow'])('%s gives its path', (name) => {
    const paths = [REQUESTS[name].tool_input.file_path];
    expect(dialogOf(name, asked(REQUESTS[name])).action).toEqual({ type: 'write', paths });
  });

  test.each([
    ['no hook', 'shell', []],
    ['an old request', 'shell', [asked(REQUESTS.shell, NOW - 3000)]],
    ['another command', 'shell', [asked(withCommand('shell', (text) => `rm b; ${text}`))]],
    [
      'a space for a line break',
      'shell-tall',
      [asked(withCommand('shell-tall', (text) => text.replace('f39\n', 'f39 ')))],
    ],
    [
      'two with one ending',
      'shell-tall',
      [asked(REQUESTS['shell-tall']), asked(withCommand('shell-tall', (text) => `rm b\n${text}`))],
    ],
    ['two files of one name', 'write', [asked(REQUESTS.write), asked(REQUESTS['write-narrow'])]],
  ])('no action from %s', (_, name, events) => {
    const { kind, action } = dialogOf(name, ...events);
    expect([kind, action]).toEqual(['tool', undefined]);
  });

  test('a command is read beside the pane of changes, with wide characters too', () => {
    const command = `touch 日本${'long-name-of-a-file '.repeat(7).slice(4)}end`;
    const screen = fixture('shell-beside-diff.txt').replace('│ touch long', '│ touch 日本');
    const events = [asked(withCommand('shell', () => command))];
    expect(read('', { screen, own: waiting, events }).dialog.action).toMatchObject({ command });
  });

  test('a tall command that draws a pane of its own hides nothing behind it', () => {
    const rows = fixture('shell-tall.txt').split('\n');
    const below = rows.slice(rows.findIndex((row) => row.startsWith('╌')));
    const screen = [' │ echo one │ ✕', ' │ echo two │; rm b', ...below].join('\n');
    expect(read('', { screen }).dialog.summary).toContain('rm b');
  });

  test('the id lasts while the cursor moves or a draft is typed, and no longer', () => {
    const events = [asked(REQUESTS.shell)];
    const ids = ['shell', 'shell-moved', 'shell-draft'].map((name) => dialogId(dialogOf(name, ...events)));
    expect(new Set(ids).size).toBe(1);
    const next = read('shell', { own: { ...waiting, statusUpdatedAt: NOW + 900 }, events });
    expect(dialogId(next.dialog)).not.toBe(ids[0]);
  });
});

describe('an answer', () => {
  /** A program that has just drawn a dialog, and like the real one ignores Enter for the first 200 ms. */
  function justDrawn(shown) {
    const drawnAt = performance.now();
    const isGuarded = () => performance.now() - drawnAt < 200;
    const keys = [];
    return {
      keys,
      type: async (key) => void keys.push(isGuarded() ? 'ignored' : key),
      async read() {
        const screen = fixture(`${shown(isGuarded())}.txt`);
        return { signals: { screen }, activity: read('', { screen }) };
      },
    };
  }

  test('is one Enter, held until a new dialog takes it', async () => {
    const channel = justDrawn(() => 'write');
    await claude.answer(channel, read('write').dialog, 'approve');
    expect(channel.keys).toEqual(['\r']);
  });

  test('waits out a redraw in which the cursor is nowhere', async () => {
    const first = fixture('trust.txt');
    const blank = first.replace('❯', ' ');
    const frames = [first, blank, blank.replace('  Yes,', '❯ Yes,')];
    const keys = [];
    async function look() {
      const screen = frames.shift();
      return { signals: { screen }, activity: read('', { screen }) };
    }
    await claude.answer(
      { read: look, type: async (key) => void keys.push(key) },
      read('trust').dialog,
      'approve',
    );
    expect(keys).toEqual([KEYS.down, KEYS.enter]);
  });

  test('is dropped if another request opens while it is held', async () => {
    const channel = justDrawn((isEarly) => (isEarly ? 'write' : 'shell'));
    await expect(claude.answer(channel, read('write').dialog, 'approve')).rejects.toThrow('request changed');
    expect(channel.keys).toEqual([]);
  });
});

test.each([
  ['plain', 'plain '],
  ['!ls', ' !ls '],
  [' /clear', '\\ /clear '],
  ['exit', '\\exit '],
  ['exit early', 'exit early '],
])('%j is pasted as %j', (text, pasted) => expect(asMessage(text)).toBe(pasted));

describe('launch', () => {
  const plan = (more = {}) =>
    claude.launch({
      prompt: '',
      promptFile: '/a/prompt',
      dir: '/a',
      worktree: '/none',
      env: { HOME: '/none' },
      ...more,
    });
  const settingsOf = ({ files }) => JSON.parse(files['claude-settings.json']);

  test.each([
    [{}, []],
    [{ prompt: '-x y', model: 'opus' }, ['--model', 'opus', '--', '-x y']],
    [{ prompt: 'update' }, ['--', 'update ']],
    [{ conversation: 'one' }, ['--resume', 'one']],
  ])('%j', (more, args) =>
    expect(plan(more).args).toEqual(['--settings', '/a/claude-settings.json', ...args]),
  );

  test('a prompt too long for an argument goes by standard input', () => {
    expect(plan({ prompt: 'a b'.repeat(50_000) })).toMatchObject({ args: plan().args, stdin: '/a/prompt' });
  });

  test("the user's choice of conversation holds for the first launch alone", () => {
    const own = ['--session-id', 'x', '-c', '--verbose', '--resume=y'];
    expect(plan({ own }).own).toEqual(own);
    expect(plan({ own, conversation: 'one' }).own).toEqual(['--verbose']);
  });

  test("the user's --settings are merged in, left alone if missing, and refused if broken", () => {
    const worktree = scratch({ 'mine.json': '{"model":"opus","hooks":{"Stop":["mine"]}}' });
    const merged = plan({ worktree, own: ['--settings=mine.json'] });
    expect(merged.own).toEqual([]);
    expect(settingsOf(merged)).toMatchObject({ model: 'opus', hooks: { Stop: ['mine', {}] } });
    const own = ['--settings', 'later.json'];
    expect(plan({ own })).toMatchObject({ own, args: [] });
    expect(() => plan({ own: ['--settings', '{oops'] })).toThrow('--settings');
  });

  test("the status line records each new cost, and shows the user's own", () => {
    const line = (command) => JSON.stringify({ statusLine: { type: 'command', command, padding: 2 } });
    const home = scratch({
      '.claude/settings.json': line('echo user'),
      'w/.claude/settings.json': line('cat'),
    });
    const request = { worktree: path.join(home, 'w'), env: { HOME: home } };
    expect(plan({ ...request, own: ['--setting-sources', 'user'] }).env.MUSTER_STATUS_LINE).toBe('echo user');

    const planned = plan(request);
    const { command, padding } = settingsOf(planned).statusLine;
    expect(padding).toBe(2);
    const dir = scratch(planned.files);
    const env = { PATH: process.env.PATH, MUSTER_HOOK: path.join(dir, 'hook.sh'), ...planned.env };
    for (const total of [0.5, 0.5, 0.75]) {
      const input = JSON.stringify({
        session_id: 'one',
        name: '$(exit 1) %s',
        cost: { total_cost_usd: total },
      });
      expect(execFileSync('/bin/sh', ['-c', command], { env, input, encoding: 'utf8' })).toBe(`${input}\n`);
    }
    expect(fs.readFileSync(path.join(dir, 'costs'), 'utf8')).toBe('one 0.5\none 0.75\n');
  });
});

describe('what it leaves behind', () => {
  const used = {
    input_tokens: 100,
    cache_creation_input_tokens: 10,
    cache_read_input_tokens: 1,
    output_tokens: 20,
  };
  const reply = (id) => `${JSON.stringify({ type: 'assistant', message: { id, usage: used } })}\n`;
  function traces(files) {
    const dir = scratch(files);
    return { dir, worktree: WORKTREE, history: [started(path.join(dir, 'one.jsonl'))] };
  }

  test('each reply counts once, and a total that fell back is not lost', () => {
    const left = traces({
      'one.jsonl': `${reply('a')}${reply('a')}${reply('b')}{"output_tokens": torn`,
      'one/subagents/agent-1.jsonl': reply('c'),
      costs: 'one 0\none 0.5\none 0\none 0.25\ntwo 1\n',
    });
    expect(claude.usage(left)).toEqual({ inputTokens: 333, outputTokens: 60, costUsd: 1.75 });
  });

  test('unknown is null', () => {
    expect(claude.usage(traces({}))).toEqual({ inputTokens: null, outputTokens: null, costUsd: null });
  });

  test.each([
    [{}, undefined],
    [{ 'one.jsonl': '{"type":"cost-state"}\n' }, undefined],
    [{ 'one.jsonl': '{"type":"user"}\n' }, 'one'],
  ])('the conversation in %j is %s', (files, id) => expect(claude.conversation(traces(files))).toBe(id));
});

describe('a turn that will go on by itself', () => {
  const command = { status: 'running', detail: 'a background command is running' };
  test.each([
    ['idle', { status: 'shell' }, command],
    ['background-shell', undefined, command],
    ['usage-limit', { status: 'idle' }, { status: 'running', detail: expect.stringContaining('at 6:57am') }],
  ])('%s with the status %j', (name, own, activity) => expect(read(name, { own })).toMatchObject(activity));
});

describe('the last ending, with no screen', () => {
  const line = (type, message, more = {}) =>
    JSON.stringify({ type, timestamp: new Date(NOW).toISOString(), message, ...more });
  const user = (content, more = {}) => line('user', { content }, more);
  const reply = (stop_reason, more = {}) =>
    line('assistant', { stop_reason, content: [{ text: 'x' }] }, more);
  const turn = [user('go'), reply('end_turn')];
  const [submit, stop] = [event('UserPromptSubmit'), event('Stop')];
  const stopWithTask = event('Stop', { background_tasks: [{ status: 'running' }] });

  test.each([
    ['no turn', [], [], undefined],
    ['a whole turn', [submit, stop], turn, 'finished'],
    ['a local command after it', [submit, stop], [...turn, user('<command-name>/exit')], 'finished'],
    ['a second turn', [submit, stop, submit], turn, 'interrupted'],
    ['a queued turn', [submit, submit, stop], [...turn, user('more')], 'interrupted'],
    ['a message taken up mid-turn', [submit, submit, stop], turn, 'finished'],
    ['a background command', [submit, stopWithTask], turn, 'interrupted'],
    ['an error', [submit, event('StopFailure')], [], 'failed'],
    ['an error, then /clear', [submit, event('StopFailure'), started()], [], 'failed'],
  ])('%s', (_, events, lines, outcome) => {
    const file = path.join(scratch({ 'one.jsonl': lines.join('\n') }), 'one.jsonl');
    const all = [event('launch', {}, NOW - 5000), started(file), ...events];
    expect(claude.lastEnding({ history: all, events: all })?.outcome).toBe(outcome);
  });

  test.each([
    [turn, NOW - 5000, 'finished'],
    [turn, NOW + 5000, undefined],
    [[user('go'), reply('tool_use')], NOW - 5000, 'interrupted'],
    [[user('go'), reply('stop_sequence', { isApiErrorMessage: true })], NOW - 5000, 'failed'],
  ])('with hooks off, by the transcript (%#)', (lines, launchedAt, outcome) => {
    const configDir = scratch({ 'projects/-home-user-shop-wt/one.jsonl': lines.join('\n') });
    const events = [event('launch', { configDir }, launchedAt)];
    expect(claude.lastEnding({ worktree: WORKTREE, history: events, events })?.outcome).toBe(outcome);
  });
});
