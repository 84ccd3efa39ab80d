import { expect, test } from 'vitest';
import { listConversations } from '../../../src/coder/conversations/store.ts';
import { call, coderScene, shell, write } from '../../support/coder.ts';
import { MODEL_KEY } from '../../support/model-server.ts';
import { slashScene } from '../../support/slash.ts';

const DONE = { text: 'done' };

async function scene(script = () => DONE, { config, ...options } = {}) {
  const around = await coderScene(script, { config });
  const titles = () => listConversations(around.box.paths, around.repo.dir).map(({ title }) => title);
  return { ...around, titles, ...(await slashScene(around.box, options)) };
}

test('/new keeps the settings and nothing else, and /resume goes back', async () => {
  const { run, turn, status, sent, model } = await scene(undefined, { autonomy: 'edits', mode: 'plan' });
  expect((await run('/sessions')).said).toContain('no saved conversation');
  await turn('first');
  const { id } = status();
  expect((await run('/new')).said).toContain(`/resume ${id}`);
  await turn('second');
  expect(model.requests[1].messages).toHaveLength(1);
  expect(status()).toMatchObject({ autonomy: 'edits', mode: 'plan' });
  const second = status().id;

  expect((await run('/resume', /first/)).offered[0].sort()).toEqual(['first', 'second']);
  expect(sent()).toEqual(['first']);
  expect((await run('/session')).said).toMatch(new RegExp(`${id}.*openai/scripted.*1 message`, 's'));
  await run(`/session ${second}`);
  await run('/sessions', undefined);
  expect(await run(`/resume ${second}`)).toMatchObject({ errors: '' });
  expect(sent()).toEqual(['second']);
});

test('a switch that fails leaves the conversation open', async () => {
  const { run, turn, sent, open } = await scene();
  const elsewhere = await open();
  await turn('first');
  expect((await run('/resume nothing')).errors).toContain('no conversation nothing');
  expect((await run(`/resume ${elsewhere.id}`)).errors).toContain('open elsewhere');
  expect((await run(`/delete ${elsewhere.id}`)).errors).toContain('open elsewhere');
  await turn('second');
  expect(sent()).toEqual(['first', 'second']);
});

test('no command ends or drops a running turn', async () => {
  const { run, status, conversations } = await scene([{ text: 'thinking', hang: true }]);
  const { id } = status();
  conversations.current.prompt('go');
  for (const text of [
    '/new',
    '/resume',
    '/session c1',
    '/close',
    '/agent read',
    '/undo',
    '/rewind',
    '/retry',
  ])
    expect([text, (await run(text)).errors]).toEqual([text, expect.stringContaining('A turn is running')]);
  expect(status()).toMatchObject({ id, isBusy: true });
});

test('nor one that begins during the switch', async () => {
  const { status, conversations } = await scene([{ text: 'thinking', hang: true }]);
  const { id } = status();
  const switching = conversations.switchTo({});
  setImmediate(() => conversations.current.prompt('go'));
  await expect(switching).rejects.toThrow('A turn is running');
  expect(status()).toMatchObject({ id, isBusy: true });
});

test('/close and /delete hide a conversation, and say how to get it back', async () => {
  const { run, turn, titles, sent } = await scene();
  await turn('first');
  await run('/new');
  await turn('second');
  await run('/rename', '  my\ntitle ');
  expect(titles().sort()).toEqual(['first', 'my title']);
  const [back] = /\/resume \w+/.exec((await run('/delete', /first/)).said);
  expect([titles(), sent()]).toEqual([['my title'], ['second']]);
  await run('/close');
  expect([titles(), sent()]).toEqual([[], []]);
  await run(back);
  expect([titles(), sent()]).toEqual([['first'], ['first']]);
});

test('/undo leaves files, /rewind puts them back, and both return the message', async () => {
  const script = ({ messages }) => {
    const { role, text } = messages.at(-1);
    return role === 'user' && text !== 'chat' ? { calls: [write(text, 'x')] } : DONE;
  };
  const { run, turn, sent, repo } = await scene(script, { autonomy: 'edits' });
  expect((await run('/undo')).errors).toContain('no message yet');
  for (const text of ['a', 'b', 'c', 'chat']) await turn(text);
  expect((await run('/undo 5')).errors).toContain('to 4');
  expect(await run('/undo', undefined)).not.toHaveProperty('draft');
  expect(await run('/rewind')).toMatchObject({
    draft: 'c',
    said: expect.stringMatching(/2 messages.*\nRestored: c\./),
  });
  await turn('d');
  expect([await run('/undo 1'), repo.has('d')]).toMatchObject([{ draft: 'd' }, true]);
  repo.write({ a: 'mine' });
  expect(await run('/rewind pick', /^a$/)).toMatchObject({
    draft: 'a',
    offered: [['b', 'a']],
    said: expect.stringMatching(/Restored: b and d\.\nKept.*: a\./),
  });
  expect([sent(), repo.read('a'), repo.has('b'), repo.has('c')]).toEqual([[], 'mine', false, false]);
});

test('/retry goes on with a failed turn, and /compact shows the summary', async () => {
  const { run, turn, conversations } = await scene([{ status: 400 }, DONE, { text: 'the gist' }]);
  await turn('first');
  await run('/retry');
  expect(conversations.current.view().items.at(-1)).toMatchObject({ text: 'done' });
  expect((await run('/retry')).errors).toContain('no interrupted turn');
  expect((await run('/compact')).said).toContain('the gist');
});

test('/export writes Markdown with no key or escape in it, and replaces no file unasked', async () => {
  const script = [{ calls: [write('a.md', '```\n')] }, { text: 'done \x1b[2J' }];
  const { run, turn, repo, status } = await scene(script, { autonomy: 'edits' });
  expect((await run('/export')).errors).toContain('nothing to export');
  await turn(`write it with ${MODEL_KEY}`);
  await run('/export');
  const text = repo.read(`conversation-${status().id}.md`);
  expect(text).toMatch(
    /## You\n\nwrite it with \[key]\n\n## Agent\n.*````diff\n.*\+```\n````\n\ndone \^\[\[2J\n$/s,
  );
  expect(text).not.toContain(MODEL_KEY);
  for (const reply of [undefined, /Keep/]) await run('/export README.md', reply);
  expect(repo.read('README.md')).toBe('shop\n');
  await run('/export README.md', /Replace/);
  await run('/export my notes/chat.md');
  expect([repo.read('README.md'), repo.read('my notes/chat.md')]).toEqual([text, text]);
  expect((await run('/export README.md/x')).errors).not.toBe('');
});

test('the model, profile, mode and autonomy change by name or by picker', async () => {
  const config = 'profiles: {bold: {autonomy: full, model: openai/other}}';
  const { run, turn, status, model, sent } = await scene(undefined, { config });
  await run('/model openai/next');
  await run('/MODE');
  await turn('hello');
  expect(model.requests[0].body.model).toBe('next');
  expect(JSON.stringify(model.requests[0].tools)).not.toContain('"write_file"');
  expect((await run('/models', /scripted/)).offered[0][0]).toBe('openai/scripted');
  await run('/mode build');
  await run('/autonomy', /edits/);
  await run('/profile', /read/);
  expect(status()).toMatchObject({
    model: 'openai/scripted',
    mode: 'build',
    autonomy: 'edits',
    profile: 'read',
  });
  expect((await run('/provider', /openai/, undefined)).offered[1]).toEqual(['openai/scripted']);
  expect(sent()).toEqual(['hello']);
  await run('/agent bold');
  expect([status(), sent()]).toMatchObject([
    { model: 'openai/other', autonomy: 'full', profile: 'bold' },
    [],
  ]);

  for (const [text, error] of [
    ['/mode plna', 'did you mean plan?'],
    ['/autonomy everything', 'ask, edits and full'],
    ['/profile raed', 'did you mean read?'],
    ['/provider ollama', 'ollama serve'],
    ['/model nonsense', 'PROVIDER/NAME'],
  ])
    expect((await run(text)).errors).toContain(error);
});

test('/requests brings up the request that is chosen', async () => {
  const { run, status, conversations } = await scene([{ calls: [shell('touch a')] }, DONE]);
  expect((await run('/requests')).said).toContain('No request');
  conversations.current.prompt('go');
  await expect.poll(() => status().requests, { interval: 5 }).toHaveLength(1);
  expect(await run('/requests', undefined)).not.toHaveProperty('request');
  expect((await run('/requests', /touch a/)).request).toEqual(status().requests[0]);
});

test('/worker opens a child conversation', async () => {
  const { run, turn, status } = await scene([{ calls: [call('spawn_agent', { task: 'look' })] }, DONE, DONE]);
  expect((await run('/worker')).said).toContain('no worker');
  await turn('go');
  const [{ id, name }] = status().team;
  expect([(await run('/worker', /./)).member, (await run(`/worker ${name}`)).member]).toEqual([id, id]);
  expect((await run('/worker nobody')).errors).toContain('no worker nobody');
});

test('a line that is no known command comes back to the composer', async () => {
  const { run, status } = await scene();
  const { id } = status();
  for (const [text, error] of [
    ['/modl openai/x', 'did you mean /model?'],
    ['/hey can you help', 'no command /hey'],
    ['/quit', 'did you mean /exit?'],
    ['/constructor', 'see /help'],
    ['/new idea:\nadd coupons', 'takes nothing'],
  ])
    expect(await run(text)).toMatchObject({ draft: text, errors: expect.stringContaining(error) });
  expect(status().id).toBe(id);
  expect([await run('/clear'), await run(' /exit ')]).toMatchObject([
    { isCleared: true },
    { hasExited: true },
  ]);
  expect((await run('/help')).said).toMatch(/\/autonomy \[level].*Ctrl\+C/s);
});

test("an agent's turns are counted across its conversations", async () => {
  const states = [];
  const { run, turn, status } = await scene(undefined, { onState: (state) => states.push(state) });
  await turn('first');
  await run('/new');
  await turn('second');
  expect(states.at(-1)).toMatchObject({ conversation: status().id, turns: 2, status: 'ready' });
  const counts = states.map(({ turns }) => turns);
  expect(counts).toEqual(counts.toSorted());
});
