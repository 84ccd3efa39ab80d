import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseEvents } from '../../../src/agents/events.ts';
import { opencode } from '../../../src/agents/programs/opencode/opencode.ts';

const fixture = (name) =>
  fs.readFileSync(path.join(import.meta.dirname, '../../fixtures/programs/opencode', `${name}.txt`), 'utf8');
const EVENTS = parseEvents(fixture('events').replace(/.+/g, '\x1e$&\x1e'));
const SESSION = EVENTS[1].payload.session;
/** How many events there were when each screen was captured. */
const AT = {
  shell: 5,
  ready: 13,
  write: 18,
  question: 27,
  error: 37,
  working: 43,
  interrupted: 46,
  prose: 53,
};

const upTo = (name, ...more) => [...EVENTS.slice(0, AT[name]), ...more];
const event = (name, payload) => ({ name, at: 0, payload: { session: SESSION, ...payload } });
const read = (name, events = []) =>
  opencode.read({ events, history: events, title: '', screen: fixture(name) });

describe('status', () => {
  test.each([
    [
      'shell',
      { dialog: { kind: 'tool', action: { type: 'shell', command: 'touch o.txt; env | grep npm_' } } },
    ],
    ['write', { dialog: { kind: 'tool', action: { type: 'write', paths: ['src/n.txt'] } } }],
    ['question', { dialog: { kind: 'question', summary: 'Which colour?' } }],
    ['ready', { status: 'ready', turns: 1 }],
    ['error', { status: 'ready', failed: true, detail: 'The request was refused' }],
    ['working', { status: 'running' }],
    ['interrupted', { status: 'ready', detail: 'interrupted', turns: 6 }],
  ])('%s, with the plugin', (name, expected) => expect(read(name, upTo(name))).toMatchObject(expected));

  test.each([
    ['shell', { status: 'waiting', dialog: { kind: 'tool', summary: 'bash: touch o.txt; env | grep npm_' } }],
    ['write', { status: 'waiting', dialog: { kind: 'tool', summary: 'Edit src/n.txt' } }],
    [
      'question',
      { status: 'waiting', dialog: expect.objectContaining({ kind: 'question', summary: 'Which colour?' }) },
    ],
    ['palette', { status: 'waiting', dialog: { kind: 'other', summary: 'Commands' } }],
    ['palette-wide', { status: 'waiting', dialog: { kind: 'other', summary: 'Commands' } }],
    ['home', { status: 'ready', turns: 0 }],
    ['ready', { status: 'ready' }],
    ['wide', { status: 'ready' }],
    ['prose', { status: 'ready' }],
    ['working', { status: 'running' }],
    ['interrupted', { status: 'ready', detail: 'interrupted' }],
  ])('%s, from the screen alone', (name, expected) => expect(read(name)).toEqual(expected));

  test("a turn that goes well clears the last one's error, and its prose is no dialog", () => {
    expect(read('prose', upTo('prose'))).toEqual({ status: 'ready', turns: 7 });
  });

  test('a message is not a finished turn before the work on it starts', () => {
    expect(read('ready', upTo('ready', event('message', {}))).turns).toBe(1);
  });

  test("a subagent's end or error is not the turn's", () => {
    const child = [
      event('error', { session: 'child', message: 'x' }),
      event('status', { session: 'child', type: 'idle' }),
    ];
    expect(read('ready', upTo('working', ...child)).status).toBe('running');
    expect(read('ready', upTo('ready', ...child)).failed).toBeUndefined();
  });

  test('an interruption closes a request', () => {
    expect(read('ready', upTo('shell', event('status', { type: 'idle' }))).status).toBe('ready');
  });

  test.each(['', '$ ls\nREADME.md'])('%j is not its screen, whatever the plugin said', (screen) => {
    expect(opencode.read({ events: upTo('ready'), title: '', screen })).toBeUndefined();
  });
});

test.each([
  [{ permission: 'bash', patterns: ['ls'] }, undefined],
  [{ permission: 'external_directory', patterns: ['/etc/*'], command: 'rm /etc/x' }, undefined],
  [
    { permission: 'edit', patterns: ['a'], moves: ['/b'] },
    { type: 'write', paths: ['a', '/b'] },
  ],
  [
    { permission: 'webfetch', url: 'https://example.com' },
    { type: 'fetch', url: 'https://example.com' },
  ],
  [
    { permission: 'kit_ping', patterns: ['*'] },
    { type: 'tool', name: 'kit_ping' },
  ],
])('the action of %j', (request, action) => {
  expect(read('shell', upTo('ready', event('asked', { id: 'per', ...request }))).dialog.action).toEqual(
    action,
  );
});

test('usage includes cached input, and an unknown price is not zero', () => {
  expect(opencode.usage({ history: EVENTS })).toEqual({
    inputTokens: 5000,
    outputTokens: 250,
    costUsd: expect.closeTo(0.01575, 6),
  });
  const unpriced = EVENTS.map((each) => ({ ...each, payload: { ...each.payload, cost: 0 } }));
  expect(opencode.usage({ history: unpriced }).costUsd).toBeNull();
  expect(opencode.usage({ history: upTo('shell') })).toBeUndefined();
});

test('the conversation is the last to be given a message', () => {
  expect(opencode.conversation({ history: EVENTS })).toBe(SESSION);
  expect(opencode.conversation({ history: EVENTS.slice(0, 1) })).toBeUndefined();
});

describe('launch', () => {
  const launch = (given) =>
    opencode.launch({ prompt: '', promptFile: '/meta/prompt', dir: '/meta', env: {}, ...given });
  const STAND_IN = '--prompt=Your task is in the file /meta/prompt';

  test.each([
    ['no prompt', {}, []],
    ['a prompt and a model', { prompt: '-x', model: 'a/b' }, ['--model=a/b', '--prompt=-x']],
    ['a prompt like a command', { prompt: 'exit' }, [STAND_IN]],
    ['a long prompt', { prompt: 'x'.repeat(200_000) }, [STAND_IN]],
    ['a conversation', { conversation: 'ses' }, ['--session=ses']],
  ])('%s', (_, given, args) => expect(launch(given).args).toEqual(args));

  test('no flag is given twice', () => {
    const own = ['--model=a/c', '--continue', '--agent', 'plan'];
    expect(launch({ own, model: 'a/b', conversation: 'ses' }).own).toEqual(['--agent', 'plan']);
  });

  test("the user's inline config is kept", () => {
    const own = { model: 'a/b', plugin: ['mine', 'file:///other/muster-plugin.js'] };
    const { env } = launch({ env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(own) } });
    expect(JSON.parse(env.OPENCODE_CONFIG_CONTENT)).toEqual({
      model: 'a/b',
      plugin: ['mine', 'file:///meta/muster-plugin.js'],
    });
    expect(
      launch({ env: { OPENCODE_CONFIG_CONTENT: '{} // mine', npm_config_fetch_retries: '5' } }).env,
    ).toEqual({});
  });
});

describe('the last ending', () => {
  const outcomeOf = (events) => opencode.lastEnding({ events })?.outcome;

  test.each([
    ['shell', 'interrupted'],
    ['ready', 'finished'],
    ['error', 'failed'],
    ['working', 'interrupted'],
    ['interrupted', 'interrupted'],
  ])('at %s is %s', (name, outcome) => expect(outcomeOf(upTo(name))).toBe(outcome));

  test('is interrupted after a rejection, unless the model went on from it', () => {
    const rejected = [event('answered', { id: 'x', rejected: true }), event('step')];
    const idle = event('status', { type: 'idle' });
    expect(read('ready', upTo('write', ...rejected, idle))).toMatchObject({ detail: 'interrupted' });
    expect(outcomeOf(upTo('write', ...rejected, event('step'), idle))).toBe('finished');
  });
});
