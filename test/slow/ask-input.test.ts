import { execa } from 'execa';
import { expect, test } from 'vitest';
import { startModel } from '../support/model-server.ts';
import { CLI, sandbox } from '../support/sandbox.ts';

async function scene() {
  const model = await startModel(() => ({ text: 'ok' }));
  const box = sandbox({ env: model.env, files: { list: 'one\ntwo\n' } });
  box.program('muster', `exec "${process.execPath}" "${CLI}" "$@"`);
  const run = (script, stdin = 'ignore') =>
    execa('sh', ['-ec', script], { cwd: box.repo.dir, env: box.env, extendEnv: false, stdin });
  return { run, queries: () => model.requests.map(({ messages }) => messages[0].text) };
}

test('what is piped or redirected into ask is sent after the query, or as the query', async () => {
  const { run, queries } = await scene();
  await run(String.raw`
    printf 'caf\351\n' | muster ask Piped
    muster ask Redirected <list
    cat list | muster ask
    cat list | { muster ask --stdin Forced; true; }`);
  expect(queries()).toEqual([
    'Piped\n\n<stdin>\ncaf\ufffd\n</stdin>',
    'Redirected\n\n<stdin>\none\ntwo\n</stdin>',
    'one\ntwo\n',
    'Forced\n\n<stdin>\none\ntwo\n</stdin>',
  ]);
});

test("a loop's list is left to the loop", async () => {
  const { run, queries } = await scene();
  const { stderr } = await run(`
    cat list | while read line; do muster ask "$line"; done
    while read line; do muster ask "$line"; done <list`);
  expect(queries()).toEqual(['one', 'two', 'one', 'two']);
  expect(stderr).toContain('belongs to the calling script');
});

test('a pipe that stays open and silent does not hang it', async () => {
  const { run, queries } = await scene();
  const { stderr } = await run('exec muster ask Idle', 'pipe');
  expect([queries(), stderr]).toEqual([['Idle'], expect.stringContaining('was silent for 3 s')]);
});
