import { expect, test } from 'vitest';
import { call, coderScene, shell, write } from '../support/coder.ts';

const no = async () => 'deny';
const DONE = { text: 'done' };
const lastText = ({ messages }) => messages.at(-1).text;

test('an empty reply is asked for again, and spoils no later turn', async () => {
  const { model, open } = await coderScene([{}, DONE, { stop: 'length' }, {}, { text: ' \n' }, {}, DONE]);
  const coder = await open();
  const turns = await Promise.all(['a', 'b', 'c', 'd'].map((text) => coder.prompt(text, no)));
  expect(turns).toMatchObject([
    { stop: 'end', text: 'done' },
    { stop: 'length' },
    { stop: 'error', problem: { message: 'The model was asked 3 times, and its reply was empty.' } },
    { stop: 'end', text: 'done' },
  ]);
  expect([lastText(model.requests[1]), model.rejected]).toEqual([
    expect.stringContaining('reply was empty'),
    [],
  ]);
});

test('a call that is written as text is not run, and the model is told', async () => {
  const json = JSON.stringify({ name: 'write_file', arguments: { path: 'f', content: 'x' } });
  const { repo, model, open } = await coderScene([
    { text: `Writing.\n<tool_call>\n${json}\n</tool_call>` },
    { text: `\`\`\`json\n${json}\n\`\`\`` },
    { text: `It looks like this:\n${json}` },
  ]);
  expect(await (await open({ autonomy: 'full' })).prompt('go', no)).toMatchObject({ stop: 'end' });
  expect(model.requests.slice(1).map(lastText)).toEqual(
    Array(2).fill(expect.stringContaining('written as text')),
  );
  expect(repo.has('f')).toBe(false);
});

test('a failing edit that is repeated, even between reads, is pointed out and then stops the turn', async () => {
  const edit = call('edit_file', { path: 'README.md', old_text: 'absent', new_text: 'x' });
  const { model, open } = await coderScene(() => ({
    calls: [edit, edit, call('read_file', { path: 'README.md' })],
  }));
  expect(await (await open({ autonomy: 'edits' })).prompt('go', no)).toMatchObject({
    stop: 'error',
    problem: { message: expect.stringContaining('the same edit_file call 5 times, with the same error') },
  });
  expect(model.requests.map(lastText).map((text) => text.includes("Don't make it again"))).toEqual([
    false,
    false,
    false,
    true,
    false,
  ]);
});

test('a failure that is repeated after a change is no sign of being stuck', async () => {
  const tries = Array.from({ length: 6 }, (_, n) => ({
    calls: [write('f', `${n}`), call('read_file', { path: 'absent' })],
  }));
  const { open } = await coderScene([...tries, DONE]);
  expect(await (await open({ autonomy: 'edits' })).prompt('go', no)).toMatchObject({ stop: 'end' });
});

test('no call of a refusal is run, nor the last call of a reply that was cut off', async () => {
  const { repo, model, open } = await coderScene([
    { calls: [write('refused', 'x'), shell('touch ran')], stop: 'refusal' },
    { calls: [write('whole', 'x'), write('cut', 'x')], stop: 'length' },
    DONE,
  ]);
  const coder = await open({ autonomy: 'full' });
  expect([(await coder.prompt('go', no)).stop, (await coder.prompt('on', no)).stop]).toEqual([
    'refusal',
    'end',
  ]);
  expect(['refused', 'ran', 'whole', 'cut'].filter(repo.has)).toEqual(['whole']);
  expect(lastText(model.requests[2])).toContain('cut off at the output limit');
});
