import { expect, onTestFinished, test } from 'vitest';
import { listConversations } from '../../src/coder/conversations/store.ts';
import { findMentions } from '../../src/coder/mentions.ts';
import { openInteractive } from '../../src/conversation/open.ts';
import { listServed } from '../../src/socket/directory.ts';
import { follow, call as tell } from '../../src/socket/socket.ts';
import { applyUpdate } from '../../src/socket/view.ts';
import { call, coderScene, shell, write } from '../support/coder.ts';
import { sandbox } from '../support/sandbox.ts';

async function openShared(box, options) {
  const live = await openInteractive(box.context(), { cwd: box.repo.dir, ...options });
  onTestFinished(() => live.close());
  return live;
}

async function turn(live, text) {
  live.prompt(text);
  await idle(live);
}

const idle = (live) => expect.poll(() => live.view().status.isBusy, { interval: 10 }).toBe(false);

async function asked(live) {
  await expect.poll(() => live.view().status.requests, { interval: 10 }).toHaveLength(1);
  return live.view().status.requests[0];
}

const socketOf = (box) => listServed(box.context().paths.live)[0].socket;

function reader(box, options) {
  const [leaving, copy] = [new AbortController(), { view: undefined }];
  const onUpdate = (update) => {
    copy.view = applyUpdate(copy.view, update);
  };
  const done = follow(socketOf(box), onUpdate, { signal: leaving.signal, ...options });
  return Object.assign(copy, { done, leave: () => leaving.abort() });
}

const withoutIds = (items) => items.map(({ id, ...item }) => item);

test("an agent's state says why it is waiting for its provider, until the wait is over", async () => {
  const { box } = await coderScene([{ status: 529, error: 'Overloaded', headers: {} }, { text: 'Done.' }]);
  const states = [];
  await turn(await openShared(box, { onState: (state) => states.push(state) }), 'go');
  const detail = expect.stringMatching(/^retrying: .*529: Overloaded/);
  expect(states).toContainEqual(expect.objectContaining({ status: 'running', detail }));
  expect(states.findLast(({ status }) => status === 'running').detail).toBeUndefined();
});

test('readers that come at any time see the same, the first answer wins, and a resume looks the same', async () => {
  const { box, repo } = await coderScene([
    { reasoning: 'Hm.', text: 'Writing.', calls: [write('new.txt', 'one\n'), call('list_dir', {})] },
    { text: 'Done.' },
  ]);
  const live = await openShared(box);
  const early = reader(box, { isPage: true });
  await expect.poll(() => live.view().status.pages).toBe(1);
  await tell(socketOf(box), { type: 'prompt', text: 'Make a file' });
  const request = await asked(live);
  expect(request).toMatchObject({ patch: '@@ -0,0 +1,1 @@\n+one', categories: ['edits'] });

  const late = reader(box);
  await expect.poll(() => late.view).toEqual(live.view());
  await tell(socketOf(box), { type: 'answer', request: request.id, answer: 'once' });
  await expect(live.answer(request, 'deny')).rejects.toThrow('no longer open');
  await idle(live);
  expect(repo.read('new.txt')).toBe('one\n');
  const { items, status } = live.view();
  expect(items).toMatchObject([
    { type: 'user', text: 'Make a file' },
    { type: 'assistant', text: 'Writing.', reasoning: 'Hm.', isStreaming: false },
    { type: 'call', kind: 'edit', state: 'done', patch: request.patch },
    { type: 'call', title: 'list .', output: expect.stringContaining('new.txt') },
    { type: 'assistant', text: 'Done.' },
  ]);
  await expect.poll(() => [early.view, late.view]).toEqual([live.view(), live.view()]);

  early.leave();
  await expect.poll(() => late.view.status.pages).toBe(0);
  await live.close();
  await late.done;
  expect(listServed(box.context().paths.live)).toEqual([]);
  const again = await openShared(box, { resume: status.id });
  expect(withoutIds(again.view().items)).toEqual(withoutIds(items));
  await again.undo(items[0].id);
  expect(again.view().items).toEqual([]);
});

test('a reply that breaks off is shown once, and a cancel gives back what was queued', async () => {
  const { box } = await coderScene([
    { text: 'Hello', cut: 'reset' },
    { text: 'Hello there', hang: true },
  ]);
  const live = await openShared(box);
  live.prompt('first');
  live.prompt('second');
  const replies = () => live.view().items.filter(({ type }) => type === 'assistant');
  await expect.poll(replies).toMatchObject([{ text: 'Hello there', isStreaming: true }]);
  expect(live.view().status).toMatchObject({ step: 'writing', queued: ['second'] });
  live.cancel();
  await idle(live);
  expect(replies()).toMatchObject([{ isStreaming: false }]);
  expect(live.view().items.at(-1).text).toMatch(/not sent:\nsecond$/);
});

test("a request names a command's folder, and says when its diff is cut", async () => {
  const calls = [
    call('run_terminal', { command: 'rm *', cwd: 'src' }),
    write('a.txt', 'a new line\n'.repeat(5000)),
    write('b.txt', 'a new line\n'.repeat(50_000)),
  ];
  const files = { 'src/a.js': '', 'a.txt': 'an old line\n'.repeat(5000) };
  const { box } = await coderScene([{ calls }, { text: 'Done.' }], { files });
  const live = await openShared(box);
  live.prompt('Go');
  async function next() {
    const request = await asked(live);
    await live.answer(request, 'deny');
    return request;
  }
  expect((await next()).summary).toBe('# in the folder "src"\nrm *');
  const rewrite = await next();
  expect([rewrite.patch.split('\n').length, rewrite.reason]).toEqual([
    10_001,
    'it needs permission for edits',
  ]);
  expect((await next()).reason).toContain('too large to show whole');
});

test('the context is known after a resume, an undo, a rewind and a compaction', async () => {
  const { box } = await coderScene(() => ({ text: 'Noted.' }));
  const first = await openShared(box);
  for (const word of ['one ', 'two ', 'three ', 'four ']) await turn(first, word.repeat(1000));
  await first.close();

  const live = await openShared(box, { resume: first.coder.id });
  const used = () => live.view().status.context?.used;
  await expect.poll(used).toBeGreaterThan(3000);
  for (const shorten of [() => live.undo(live.coder.messages.at(-2).id), live.rewind, live.compact]) {
    const before = used();
    await shorten();
    expect(used()).toBeLessThan(before - 900);
  }
});

test('a plan changes nothing: not through a child, nor by a request that was open when it began', async () => {
  const { box, repo, model } = await coderScene([
    { calls: [write('late.txt', 'x')] },
    { calls: [shell('touch ran.txt'), call('spawn_agent', { task: 'Write it' })] },
    { calls: [write('child.txt', 'x')] },
    { text: 'I may not.' },
    { text: 'A plan.' },
  ]);
  const live = await openShared(box);
  live.prompt('Go');
  const request = await asked(live);
  await live.configure({ mode: 'plan', autonomy: 'full' });
  await live.answer(request, 'once');
  await idle(live);
  expect(repo.git('status', '--porcelain')).toBe('');
  expect(model.requests[1].tools).toContain('read_file');
  expect(model.requests[1].tools).not.toContain('write_file');
  expect(model.requests[1].tools.filter((name) => name.startsWith('browser_'))).toEqual(
    ['open', 'snapshot', 'wait', 'extract', 'screenshot', 'close', 'health'].map((name) => `browser_${name}`),
  );
  expect(model.requests[1].system).toContain('You are planning');

  const { status, items } = live.view();
  expect(status.team).toMatchObject([{ kind: 'child', task: 'Write it', status: 'done' }]);
  expect(items.filter(({ type }) => type === 'call').map(({ state }) => state)).toEqual([
    'denied',
    'denied',
    'done',
  ]);
  const child = reader(box, { child: status.team[0].id });
  await expect
    .poll(() => child.view?.items)
    .toMatchObject([
      { text: 'Write it' },
      { title: expect.stringContaining('child.txt'), state: 'denied' },
      { text: 'I may not.' },
    ]);
  await expect(reader(box, { child: 'nobody' }).done).rejects.toThrow('no child conversation nobody');
});

test('files named with @ are read first, under the rules, and stay read after a resume', async () => {
  const files = { 'src/a.ts': 'alpha', 'my notes.md': 'beta', 'secret.txt': 'gamma' };
  const config = "approvals: {deny: ['read:secret.txt']}";
  const { box, model } = await coderScene([{ text: 'Seen.' }, { text: 'Still.' }], { files, config });
  const live = await openShared(box);
  const text = 'Compare @src/a.ts, @"my notes.md" and @secret.txt (@src) for @types/node';
  await turn(live, text);
  const [{ text: sent }] = model.requests[0].messages;
  expect(sent).toMatch(/alpha.*beta.*Denied.*a\.ts/s);
  expect(sent).not.toContain('gamma');
  expect(live.view().items.map((item) => item.title ?? item.text)).toEqual([
    text,
    ...['read src/a.ts', 'read my notes.md', 'read secret.txt', 'list src'],
    'Seen.',
  ]);
  await live.close();
  await turn(await openShared(box, { resume: live.coder.id }), 'Again');
  expect(model.requests[1].messages[0].text).toBe(sent);
});

test.for([
  ['mail me@a.txt', []],
  ["@a.txt's end, and @a.txt again", ['a.txt']],
  ['@../home @.git/config @/etc/passwd @a.txt/b @', []],
  [`@${'x'.repeat(900)}`, []],
])('what is named in %j', ([text, names]) => {
  expect(findMentions(sandbox({ files: { 'a.txt': '' } }).repo.dir, text)).toEqual(names);
});

test('it opens with no model and says what is missing, and one that was never used is not listed', async () => {
  const box = sandbox();
  const unused = await openShared(box);
  expect(unused.view()).toMatchObject({
    status: { model: '' },
    items: [{ text: expect.stringContaining('/key') }],
  });
  expect(listConversations(box.context().paths)).toEqual([]);
  const live = await openShared(box, { model: 'Anthropic/claude-x' });
  await turn(live, 'Hello');
  expect(live.view().items.at(-1)).toMatchObject({
    isError: true,
    text: expect.stringContaining('no key for anthropic'),
  });
  live.rename('  A\ntitle ');
  expect(listConversations(box.context().paths)).toMatchObject([{ id: live.coder.id, title: 'A title' }]);
});
