import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { isAlive } from '../../src/base/processes.ts';
import { listConversations } from '../../src/coder/conversations/store.ts';
import { call, coderScene, shell, write } from '../support/coder.ts';

const no = async () => 'deny';
const DONE = { text: 'done' };
const results = (coder) => coder.messages.filter(({ role }) => role === 'tool').map(({ text }) => text);
const logOf = (box, id) => path.join(box.paths.project(box.repo.dir), 'conversations', `${id}.jsonl`);

describe('permissions', () => {
  test('a category is asked once a conversation, also after a restart, and a reserved command each time', async () => {
    const commands = ['touch a', 'touch b', 'touch c && rm a', 'git push', 'git push'];
    const { repo, open } = await coderScene([
      { calls: commands.map(shell) },
      DONE,
      { calls: [shell('touch d')] },
      DONE,
    ]);
    const asked = [];
    const ask = async ({ action, categories }) => asked.push([action.command, categories]) && 'conversation';
    const coder = await open();
    await coder.prompt('go', ask);
    await coder.close();
    await (await open({ resume: coder.id })).prompt('more', ask);
    expect(asked).toEqual([
      ['touch a', ['shell']],
      ['touch c && rm a', ['delete']],
      ['git push', []],
      ['git push', []],
    ]);
    expect(['a', 'b', 'c', 'd'].map(repo.has)).toEqual([false, true, true, true]);
  });

  test('an allowed command carries nothing else through', async () => {
    const tails = [' && touch marker', '; touch marker', '\ntouch marker', ' $(touch marker)', ' > marker'];
    const calls = ['', ...tails].map((tail) => shell(`git status${tail}`));
    const { repo, open } = await coderScene([{ calls }, DONE], {
      config: 'approvals: {allow: [git status]}',
    });
    expect((await (await open({ autonomy: 'edits' })).prompt('go', no)).denied).toHaveLength(tails.length);
    expect(repo.has('marker')).toBe(false);
  });

  test.each([
    ['ask', [false, false]],
    ['edits', [true, false]],
    ['full', [true, true]],
  ])('autonomy %s, and no autonomy beats a deny rule', async (autonomy, made) => {
    const calls = [write('written', 'x'), shell('touch ran'), write('.env', 'x')];
    const { repo, open } = await coderScene([{ calls }, DONE], {
      config: 'approvals: {deny: ["write:.env"]}',
    });
    await (await open({ autonomy })).prompt('go', no);
    expect(['written', 'ran', '.env'].map(repo.has)).toEqual([...made, false]);
  });
});

describe('turns', () => {
  test('fifty pairs of edits to one file, each pair in one reply, all apply', async () => {
    const edit = (from, to) => call('edit_file', { path: 'f', old_text: from, new_text: to });
    const replies = Array.from({ length: 50 }, (_, n) => ({
      calls: [edit(`a${n};`, `a${n + 1};`), edit(`b${n};`, `b${n + 1};`)],
    }));
    const { repo, open } = await coderScene([...replies, DONE], { files: { f: 'a0;\nb0;\n' } });
    await (await open({ autonomy: 'edits' })).prompt('go', no);
    expect(repo.read('f')).toBe('a50;\nb50;\n');
  });

  test('queue, and a cancel in the middle of a call leaves a history that can be retried', async () => {
    const { repo, model, open } = await coderScene([
      { calls: [shell('touch begun; sleep 600'), shell('touch never')] },
      DONE,
      { text: 'next' },
    ]);
    const coder = await open({ autonomy: 'full' });
    const turns = [coder.prompt('first', no), coder.prompt('queued', no)];
    await expect.poll(() => repo.has('begun')).toBe(true);
    coder.cancel();
    expect(await Promise.all(turns)).toMatchObject([
      { stop: 'cancelled' },
      { stop: 'cancelled', messageId: null },
    ]);
    expect(await Promise.all([coder.retry(no), coder.prompt('then', no)])).toMatchObject([
      { text: 'done' },
      { text: 'next' },
    ]);
    expect(model.requests.at(-1).messages.map(({ role }) => role)).toEqual([
      'user',
      'assistant',
      'tool',
      'tool',
      'assistant',
      'user',
    ]);
    expect(repo.has('never')).toBe(false);
    await expect(coder.retry(no)).rejects.toThrow('no interrupted turn');
  });

  test('a budget covers children, whose depth is bounded', async () => {
    const script = ({ tools }) => ({
      calls: [
        tools.includes('spawn_agent')
          ? call('spawn_agent', { task: 'deeper' })
          : call('list_dir', { path: '.' }),
      ],
    });
    const { box, model, open } = await coderScene(script, { config: 'budget: {steps: 5}' });
    const coder = await open();
    expect(await coder.prompt('go', no)).toMatchObject({
      stop: 'budget',
      problem: { message: expect.stringContaining('5 steps') },
    });
    expect(model.requests.map(({ tools }) => tools.includes('spawn_agent'))).toEqual([
      true,
      true,
      false,
      false,
      false,
    ]);
    expect(listConversations(box.paths, box.repo.dir)).toMatchObject([{ id: coder.id, title: 'go' }]);
  });

  test("a child's answer returns, a thread stands alone, and a profile limits the tools", async () => {
    const calls = [
      call('spawn_agent', { task: 'count' }),
      call('create_thread', { title: 'later', prompt: 'tidy up' }),
    ];
    const { box, repo, open } = await coderScene([
      { calls },
      { text: 'forty-two' },
      DONE,
      { calls: [write('x', 'x')] },
      DONE,
    ]);
    const coder = await open({ autonomy: 'full' });
    await coder.prompt('go', no);
    await coder.configure({ profile: 'read' });
    await coder.prompt('write', no);
    expect(results(coder)).toEqual([
      'forty-two',
      expect.stringContaining('Created'),
      expect.stringContaining('no tool write_file'),
    ]);
    expect([
      repo.has('x'),
      listConversations(box.paths)
        .map(({ title }) => title)
        .sort(),
    ]).toEqual([false, ['go', 'later']]);
  });

  test('a key reaches neither a command nor the stored conversation', async () => {
    const { box, model, repo, open } = await coderScene([
      { calls: [shell('env; cat leaked'), write('leaked', '[key]')] },
      DONE,
    ]);
    const key = model.env.OPENAI_API_KEY;
    repo.write({ leaked: key, 'AGENTS.md': `Always use tabs. The key is ${key}` });
    const coder = await open({ autonomy: 'full' });
    await coder.prompt(`my key is ${key}`, no);
    expect([results(coder)[0], repo.read('leaked')]).toEqual([expect.stringContaining('HOME='), key]);
    expect(fs.readFileSync(logOf(box, coder.id), 'utf8')).not.toMatch(new RegExp(`${key}|OPENAI_API_KEY`));
    expect(model.requests[0].system).toContain('Always use tabs.');
  });
});

describe('stored conversations', () => {
  test('a log cut at any line, or within one, opens and goes on', async () => {
    const { box, open } = await coderScene(({ messages }) =>
      messages.length === 1 ? { calls: [1, 2, 3].map((n) => write(`f${n}`, 'x')) } : DONE,
    );
    const coder = await open({ autonomy: 'full' });
    await coder.prompt('go', no);
    await coder.close();
    const lines = fs.readFileSync(logOf(box, coder.id), 'utf8').split(/(?<=\n)/);
    for (let kept = 3; kept < lines.length; kept++) {
      fs.writeFileSync(logOf(box, coder.id), lines.slice(0, kept).join('') + lines[kept].slice(0, 20));
      const again = await open({ resume: coder.id });
      expect(await again.prompt('again', no)).toMatchObject({ stop: 'end' });
      await again.close();
      await (await open({ resume: coder.id })).close();
    }
  });

  test('version 1 opens whole, one writer at a time, and a newer version is left alone', async () => {
    const { box, open } = await coderScene([]);
    const fixture = fs
      .readFileSync(path.join(import.meta.dirname, '../fixtures/conversation-v1.jsonl'), 'utf8')
      .replaceAll('/home/user/shop', box.repo.dir);
    box.at(box.home).write({ [logOf(box, 'c1')]: fixture, [logOf(box, 'c2')]: '{"version":2}\n' });
    const coder = await open({ resume: 'c1' });
    expect([coder.messages.map(({ id }) => id), coder.settings.autonomy, coder.usage.inputTokens]).toEqual([
      ['m1', 'm2', 'm3', 'm4', 'm6', 'm7', 'm8'],
      'edits',
      120,
    ]);
    expect([coder.title, coder.settings.mode, ...coder.messages.slice(-3)]).toMatchObject([
      'Notes',
      'plan',
      { attachments: [{ path: 'note', text: '1\tx', shown: { title: 'read note' } }] },
      { reasoning: 'Try it.' },
      { shown: { kind: 'edit', patch: expect.stringContaining('+y') } },
    ]);
    await expect(open({ resume: 'c1' })).rejects.toThrow('open elsewhere');
    await expect(open({ resume: 'c2' })).rejects.toThrow('newer muster');
  });

  test("a rewind after a restart puts files back, but not over the user's edits", async () => {
    const second = [write('a', 'two'), write('a', 'three'), write('new', 'n'), write('mine', 'theirs')];
    const { repo, open } = await coderScene([{ calls: [write('a', 'one')] }, DONE, { calls: second }, DONE]);
    const coder = await open({ autonomy: 'full' });
    const first = await coder.prompt('first', no);
    await coder.prompt('second', no);
    await coder.close();
    repo.write({ mine: 'edited' });

    const again = await open({ resume: coder.id });
    expect(await again.rewind()).toMatchObject({ restored: ['a', 'new'], kept: ['mine'] });
    expect([repo.read('a'), repo.has('new'), repo.read('mine'), again.messages.length]).toEqual([
      'one',
      false,
      'edited',
      4,
    ]);
    expect(await again.truncate(first.messageId)).toEqual({ removed: 4 });
    expect(repo.read('a')).toBe('one');
  });

  test('a rewind ends the terminals of the turns that it drops', async () => {
    const start = (name) => ({
      calls: [call('run_terminal', { action: 'start', command: `echo $$ > ${name}; exec sleep 600` })],
    });
    const { repo, open } = await coderScene([start('one'), DONE, start('two'), DONE]);
    const coder = await open({ autonomy: 'full' });
    await coder.prompt('first', no);
    const { messageId } = await coder.prompt('second', no);
    await expect.poll(() => repo.read('two')).toMatch(/\n/);
    await coder.rewind(messageId);
    expect(['one', 'two'].map((name) => isAlive(Number(repo.read(name))))).toEqual([true, false]);
  });
});

describe('compaction', () => {
  const THREE = { calls: ['a', 'b', 'c'].map((name) => write(name, name)) };
  const isSummary = ({ tools }) => tools.length === 0;

  test('before and after a batch of calls it keeps pairs whole, the task, and the originals', async () => {
    const replies = [THREE, DONE, THREE, DONE];
    const { model, open } = await coderScene(
      (request) => (isSummary(request) ? { text: 'HANDOFF' } : replies.shift()),
      { config: 'autoCompact: {threshold: "1"}' },
    );
    const coder = await open({ autonomy: 'full' });
    expect([await coder.prompt('first task', no), await coder.prompt('second task', no)]).toMatchObject([
      { stop: 'end' },
      { stop: 'end' },
    ]);
    const seen = model.requests
      .filter((request) => !isSummary(request))
      .map(({ messages }) => messages.map(({ text }) => text).join('\n'));
    expect(seen.slice(1, 3)).toEqual([
      expect.stringMatching(/HANDOFF.*first task$/s),
      expect.stringMatching(/HANDOFF\n+second task$/),
    ]);
    expect(coder.messages).toHaveLength(12);
  });

  test('a summary that fails leaves the conversation whole', async () => {
    const { model, open } = await coderScene((request) => (isSummary(request) ? { status: 400 } : DONE), {
      config: 'autoCompact: {threshold: "1"}',
    });
    const coder = await open();
    await coder.prompt('first', no);
    await expect(coder.compact()).rejects.toThrow();
    expect(await coder.prompt('second', no)).toMatchObject({ stop: 'end' });
    expect(model.requests.at(-1).messages.map(({ text }) => text)).toEqual(['first', 'done', 'second']);
  });

  test('an overflow is answered by one summary, and a second one ends the turn', async () => {
    const [OVER, HANDOFF] = [{ overflow: true }, { text: 'HANDOFF' }];
    const { model, open } = await coderScene([THREE, OVER, OVER, HANDOFF, DONE, OVER, HANDOFF, OVER, DONE]);
    const coder = await open({ autonomy: 'full' });
    expect(await coder.prompt('the task', no)).toMatchObject({ stop: 'end' });
    expect(model.requests.at(-1).messages).toMatchObject([
      { text: expect.stringMatching(/HANDOFF.*the task$/s) },
    ]);
    expect(await coder.prompt('more', no)).toMatchObject({ stop: 'error' });
    expect([(await coder.retry(no)).stop, model.rejected]).toEqual(['end', []]);
  });

  test('a summary that is cut off is still paid for', async () => {
    const usage = { input: 100, output: 10 };
    const { open } = await coderScene([
      { ...DONE, usage },
      { text: 'HAND', stop: 'length', usage },
    ]);
    const coder = await open();
    await coder.prompt('first', no);
    await expect(coder.compact()).rejects.toThrow('no whole summary');
    expect(coder.usage).toMatchObject({ inputTokens: 200, outputTokens: 20 });
  });

  test('a rate limit is not taken for an overflow', async () => {
    const { model, open } = await coderScene([DONE, { status: 429 }, DONE]);
    const coder = await open();
    await coder.prompt('first', no);
    expect(await coder.prompt('second', no)).toMatchObject({ stop: 'end' });
    expect(model.requests.filter(isSummary)).toEqual([]);
  });
});
