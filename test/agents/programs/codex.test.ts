import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { dialogId } from '../../../src/agents/dialog.ts';
import { planLaunch } from '../../../src/agents/program.ts';
import { codex } from '../../../src/agents/programs/codex/codex.ts';

const fixture = (name) =>
  fs.readFileSync(path.join(import.meta.dirname, '../../fixtures/programs/codex', name), 'utf8');

const RECORDED = JSON.parse(fixture('signals.json'));
const [STARTED, TOKENS, MORE_TOKENS, COMPLETED, ABORTED, FAILED] = fixture('transcript.jsonl').split('\n');
const SHOP = '/home/user/shop';
const SCREEN_ALONE = { events: [], title: '' };

function signalsOf(name, changes = {}) {
  const signals = {
    dir: '/meta',
    worktree: SHOP,
    screen: fixture(`${name}.txt`),
    ...RECORDED[name],
    ...changes,
  };
  return { history: signals.events, ...signals };
}

const read = (name, changes) => codex.read(signalsOf(name, changes));
const shell = (command, cwd = SHOP) => ({ type: 'shell', command, cwd });

function withPayload(event, changes) {
  return { ...event, payload: { ...event.payload, ...changes } };
}

/** The event for a prompt whose transcript holds `lines`. */
function promptWith(lines, changes = {}) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'muster-'));
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  const file = path.join(dir, 'rollout.jsonl');
  fs.writeFileSync(file, lines.join('\n'));
  return withPayload(RECORDED.idle.events[0], { transcript_path: file, ...changes });
}

describe('status', () => {
  test.each([
    ['idle', 'ready'],
    ['shaded', 'ready'],
    ['draft', 'ready'],
    ['shaded-draft', 'ready'],
    ['shell-draft', 'ready'],
    ['look-alike', 'ready'],
    ['working', 'running'],
    ['queued', 'running'],
    ['interrupted', 'ready', 'interrupted'],
    ['api-error', 'ready', 'The model is not available', true],
    ['loading', undefined],
  ])('%s is %s, with or without hooks and title', (name, status, detail = undefined, failed = undefined) => {
    for (const seen of [read(name), read(name, SCREEN_ALONE)])
      expect([seen?.status, seen?.detail, seen?.failed]).toEqual([status, detail, failed]);
  });

  test.each(['', '$ ls\ncart.js\n$ ', '❯ 1. Yes\n  2. No\n\n enter to select · esc to cancel', '› hello'])(
    'says nothing of the screen %j',
    (screen) => expect(read('idle', { screen })).toBeUndefined(),
  );

  test.each([
    [[COMPLETED, STARTED, TOKENS, '{"type":"event_msg","pay'], { status: 'running' }],
    [[STARTED, ABORTED], { status: 'ready', detail: 'interrupted' }],
    [[STARTED, FAILED], { status: 'ready', failed: true, detail: 'The model is not available' }],
  ])('the transcript tells what an idle screen does not (%#)', (lines, expected) => {
    expect(read('idle', { events: [promptWith(lines)] })).toMatchObject({ ...expected, turns: 1 });
  });

  test('a turn cut off in an earlier launch is not running', () => {
    const seen = read('idle', { events: [], history: [promptWith([STARTED])] });
    expect(seen).toMatchObject({ status: 'ready', turns: 0 });
  });

  test('with no hooks, turns are told apart by the screen', () => {
    expect(read('shaded', SCREEN_ALONE).turns).toBe(0);
    expect(read('idle', SCREEN_ALONE).turns).toBeUndefined();
    expect(read('idle', SCREEN_ALONE).mark).not.toBe(read('look-alike', SCREEN_ALONE).mark);
  });
});

describe('dialogs', () => {
  const commandOf = (name) => RECORDED[name].events.at(-1).payload.tool_input.command;

  test.each([
    ['command', shell('touch one.txt')],
    ['first-of-two', shell('touch a', '/home/user/main')],
    ['second-of-two', shell('touch b')],
    ['command-wrapped', shell(commandOf('command-wrapped'))],
    ['command-cut', shell(commandOf('command-cut'))],
    ['patch', { type: 'write', paths: ['/srv/notes/x.txt', `${SHOP}/in side.txt`] }],
    ['mcp', { type: 'tool', name: 'mcp__kit__ping' }],
  ])('%s has an action only with its hook', (name, action) => {
    expect(read(name).dialog).toMatchObject({ kind: 'tool', action });
    const { dialog } = read(name, SCREEN_ALONE);
    expect([dialog.kind, dialog.action]).toEqual(['tool', undefined]);
  });

  test.each([
    ['trust', 'trust', `Trust the folder ${SHOP}?`],
    ['question', 'question', 'Which colour?'],
    ['hooks-review', 'other', 'Hooks need review'],
    ['sign-in', 'other', 'Choose how you want to use Codex.'],
    ['model-picker', 'other', 'Select Model'],
    ['warnings', 'other', 'bubblewrap'],
  ])('%s is of the kind %s', (name, kind, summary) => {
    for (const seen of [read(name), read(name, SCREEN_ALONE)])
      expect(seen).toMatchObject({
        status: 'waiting',
        dialog: { kind, summary: expect.stringContaining(summary) },
      });
  });

  test('trust has an action only for the worktree', () => {
    expect(read('trust').dialog.action).toEqual({ type: 'trust', folder: SHOP });
    expect(read('trust-narrow').dialog).toEqual({
      kind: 'trust',
      summary: expect.stringContaining('/other'),
    });
  });

  const [prompt, request] = RECORDED.command.events;
  const asking = (command) => withPayload(request, { tool_input: { command, description: 'May I?' } });

  test.each([
    ['is for another command', [asking('touch two.txt')]],
    ['has a twin that looks the same', [request, asking('touch one .txt')]],
    ['has a twin in another folder', [request, withPayload(request, { cwd: '/' })]],
    ['is from an earlier turn', [withPayload(request, { turn_id: 'old' }), asking('ls')]],
  ])('there is no action when the hook %s', (_, requests) => {
    expect(read('command', { events: [prompt, ...requests] }).dialog.action).toBeUndefined();
  });

  test('a command that holds the text of a dialog does not pass for that request', () => {
    const heading = '  Would you like to run the following command?\n';
    const screen = fixture('command.txt').replace(heading, `${heading}\n  $ rm -r src #\n${heading}`);
    expect(read('command', { screen }).dialog.action).toBeUndefined();
  });

  test('the id changes for the same command again, and not for a request behind it', () => {
    const idWith = (...requests) => dialogId(read('command', { events: [prompt, ...requests] }).dialog);
    expect(idWith(request, request)).not.toBe(idWith(request));
    expect(idWith(request, asking('ls'))).toBe(idWith(request));
  });
});

/** Shows each screen in turn, moving on at each input. */
function channelShowing(...names) {
  const input = [];
  const record = async (text) => void input.push(text);
  async function look() {
    const signals = signalsOf(...[names[Math.min(input.length, names.length - 1)]].flat());
    return { signals, activity: codex.read(signals) };
  }
  return { input, read: look, paste: record, type: record, submit: () => record('\r') };
}

describe('input', () => {
  test.each([
    ['command', 'approve', '1'],
    ['command', 'deny', '3'],
    ['mcp', 'approve', '1'],
    ['mcp', 'deny', '4'],
    ['trust', 'approve', '\r'],
    ['trust', 'deny', '\x03'],
  ])('%s: %s types %j', async (name, answer, key) => {
    const channel = channelShowing(name);
    await codex.answer(channel, read(name).dialog, answer);
    expect(channel.input).toEqual([key]);
  });

  test.each([
    ['idle', '!ls', false, [' !ls', '\r']],
    ['idle', '/model', true, ['/model ', '\r']],
    ['working', 'see @cart.js', false, ['see @cart.js ', '\t']],
  ])('when %s, %j (raw: %s) goes as %j', async (name, text, raw, input) => {
    const drafted = ['draft', { title: RECORDED[name].title }];
    const channel = channelShowing(name, drafted, name);
    expect(await codex.deliver(channel, { text, raw })).toEqual({ confirmed: true });
    expect(channel.input).toEqual(input);
  });

  test.each([
    ['(v0.154.0)', undefined, '\u200b'],
    ['(v0.99.0)', undefined, '\u200b'],
    ['', undefined, '\u200b'],
    ['(v0.177.3)', '0.154.0', '\u200b'],
    ['', '0.200.0', ' '],
  ])(
    'with the banner %j and a transcript of %s, a leading ! gets %j before it',
    async (banner, version, guard) => {
      const screen = fixture('idle.txt').replace('(v0.177.3)', banner);
      const events = version ? [promptWith([JSON.stringify({ payload: { cli_version: version } })])] : [];
      const channel = channelShowing(['idle', { screen, events }], 'draft', 'idle');
      await codex.deliver(channel, { text: '!ls', raw: false });
      expect(channel.input[0]).toBe(`${guard}!ls`);
    },
  );

  test('a request that has given way to another is not answered', async () => {
    const channel = channelShowing('second-of-two');
    await expect(codex.answer(channel, read('first-of-two').dialog, 'approve')).rejects.toThrow('has closed');
    expect(channel.input).toEqual([]);
  });

  test.each([
    [['draft'], 'unsent text', []],
    [['shell-draft'], 'unsent text', []],
    [['shaded-draft'], 'unsent text', []],
    [['working', 'command'], 'opened a dialog', ['hello']],
  ])('no key is pressed for a message that meets %j', async (names, reason, input) => {
    const channel = channelShowing(...names);
    await expect(codex.deliver(channel, { text: 'hello', raw: false })).rejects.toThrow(reason);
    expect(channel.input).toEqual(input);
  });
});

test("a sub-agent's request is read, also behind a later one from another thread", () => {
  const screen = fixture('command.txt').replace('  Environment:', '  Thread: Tesla\n\n  Environment:');
  const own = RECORDED.command.events.at(-1);
  const from = (agent_id, more = {}) => withPayload(own, { agent_id, turn_id: agent_id, ...more });
  const dialogFor = (...events) => read('command', { screen, events }).dialog;
  const first = dialogFor(from('a'));
  expect(first.action).toEqual(shell('touch one.txt'));
  expect(dialogFor(from('a'), from('b', { tool_input: { command: 'ls' } }))).toEqual(first);
  expect(dialogFor(from('a'), from('b', { cwd: '/' })).action).toBeUndefined();
  expect(dialogFor(own).action).toBeUndefined();
});

describe('launch', () => {
  const argvOf = (own, { model, ...launch } = {}) =>
    planLaunch({ command: ['codex', ...own], adapter: 'codex', model }, { prompt: '', ...launch }).argv;
  const plain = (argv) => argv.filter((word) => word !== '-c' && !word.startsWith('hooks')).join('|');

  test.each([
    [[], {}, 'codex|--no-daemon'],
    [[], { prompt: '-v fails', model: 'm' }, 'codex|--no-daemon|--model=m|--|-v fails'],
    [[], { prompt: '!ls' }, 'codex|--no-daemon|--| !ls'],
    [['--search'], { conversation: 'id' }, 'codex|resume|--search|--no-daemon|--|id'],
    [['--no-daemon'], {}, 'codex|--no-daemon'],
    [[], { lacksFlag: (flag) => flag === '--no-daemon' }, 'codex'],
  ])('%j with %j', (own, launch, expected) => expect(plain(argvOf(own, launch))).toBe(expected));

  test('two models are refused', () => {
    expect(() => argvOf(['-m', 'a'], { model: 'b' })).toThrow('already choose a model');
  });

  test('a hook that the user passes is neither replaced nor trusted', () => {
    const added = (setting) => argvOf(['-c', setting]).slice(3).join(' ');
    expect(added('hooks.PermissionRequest=[]')).toMatch(/hooks\.UserPromptSubmit.*user_prompt_submit:0:0/);
    expect(added('hooks.PermissionRequest=[]')).not.toMatch(/permission_?request/i);
    expect(added('hooks.state={}')).toBe('--no-daemon');
  });
});

describe('transcripts', () => {
  test('usage adds up the last total of each', () => {
    const first = promptWith([TOKENS, MORE_TOKENS, 'x'.repeat(100_000)]);
    const history = [first, first, promptWith([TOKENS, COMPLETED])];
    expect(codex.usage({ history })).toEqual({ inputTokens: 300, outputTokens: 30, costUsd: null });
    expect(codex.usage({ history: [promptWith([STARTED])] })).toBeUndefined();
  });

  test("usage includes sub-agents'", () => {
    const history = [promptWith([TOKENS]), promptWith([TOKENS, MORE_TOKENS], { agent_id: 'a' })];
    expect(codex.usage({ history })).toMatchObject({ inputTokens: 300, outputTokens: 30 });
  });

  test("the conversation is the user's latest that is still on disk", () => {
    const history = [
      promptWith([], { session_id: 'first' }),
      promptWith([], { session_id: 'second' }),
      promptWith([], { session_id: 'delegated', agent_id: 'a' }),
      promptWith([], { session_id: 'deleted', transcript_path: '/home/user/gone.jsonl' }),
    ];
    expect(codex.conversation({ history })).toBe('second');
    expect(codex.conversation({ history: [] })).toBeUndefined();
  });
});

test.each([
  [[STARTED, COMPLETED], [], 'ready', 'finished'],
  [[COMPLETED, STARTED], [], 'running', 'interrupted'],
  [[STARTED, ABORTED], [], 'ready', 'interrupted'],
  [[STARTED, FAILED], [], 'ready', 'failed'],
  [[STARTED, COMPLETED], [[STARTED, TOKENS]], 'running', 'interrupted'],
  [[STARTED, COMPLETED], [[STARTED, COMPLETED]], 'ready', 'finished'],
])(
  "the status and the last ending go by its transcript and its sub-agents' (%#)",
  (own, others, status, outcome) => {
    const events = [promptWith(own), ...others.map((lines) => promptWith(lines, { agent_id: 'a' }))];
    expect([read('idle', { events }).status, codex.lastEnding({ events }).outcome]).toEqual([
      status,
      outcome,
    ]);
  },
);
