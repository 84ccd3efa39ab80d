import path from 'node:path';
import { expect, test } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { diagnose } from '../../src/fleet/doctor/doctor.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { listHistory } from '../../src/fleet/undo/list-history.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { crash } from '../support/crash.ts';
import { sandbox } from '../support/sandbox.ts';
import { gate, open, written } from '../support/stubs.ts';

const actions = async (box) => (await listHistory(box.context())).map(({ action }) => action);

test('an undo that died is finished by the next, though the user has committed since', async () => {
  const box = sandbox();
  (await box.start('sarah')).write({ 'x.txt': 'x\n' });
  await checkpoint(box.context(), { name: 'sarah', kill: true });
  expect(await crash(box, ['undo'], /started .*git checkout/)).toBeDefined();
  const tip = box.repo.commit({ 'mine.txt': 'mine\n' });

  // It is too late for this flag, and the work must not pass for landed.
  await undo(box.context(), { keepLanded: true });
  expect([box.repo.git('rev-parse', 'main'), box.repo.has('x.txt')]).toEqual([tip, false]);
  expect(await listAgents(box.context(), {})).toMatchObject([{ name: 'sarah', added: 1 }]);
  expect(await actions(box)).toEqual(['undo', 'checkpoint', 'prompt']);
});

test('an agent that outlives the command that started it is in the history', async () => {
  const box = sandbox();
  await crash(box, ['prompt', '--agents=idle', 'a task'], /started git reset/);
  await diagnose(box.context(), { fix: true });
  expect(await actions(box)).toEqual(['prompt']);
});

test.each([
  ['checkpoint', 'SIGINT'],
  ['checkpoint', 'SIGKILL'],
  ['undo', 'SIGKILL'],
])(
  "%s: %s to the whole process group doesn't stop git halfway through the user's files",
  async (verb, signal) => {
    const box = sandbox({
      files: { 'a.txt': 'old\n', 'b.txt': 'old\n', '.gitattributes': 'b.txt filter=slow\n' },
    });
    const { repo } = box;
    (await box.start('sarah')).commit({ 'a.txt': 'new\n', 'b.txt': 'new\n' });
    if (verb === 'undo') await checkpoint(box.context(), { name: 'sarah' });
    // git has written a.txt when it comes to this. The echo would break a pipe to a muster that has died.
    box.program('slow', `: > "$SANDBOX/reached"; ${gate('smudge')}; echo done >&2; cat`);
    for (const [key, value] of Object.entries({ smudge: 'slow', clean: 'cat', required: 'true' }))
      repo.git('config', `filter.slow.${key}`, value);

    const command = box.muster(verb === 'undo' ? ['undo'] : ['checkpoint', 'sarah'], { detached: true });
    await written(path.join(box.root, 'reached'));
    process.kill(-command.pid, signal);
    if (signal === 'SIGKILL') {
      await command;
      // A repair waits for git. This one is out of patience from the start, so it decides nothing.
      await diagnose(box.context({ signal: AbortSignal.abort() }), { fix: true });
      expect(Object.values(box.state().agents)).toMatchObject([{ phase: 'landing' }]);
    }
    open(box, 'smudge');
    await command;
    await diagnose(box.context(), { fix: true });

    const [text, added] = verb === 'undo' ? ['old\n', 2] : ['new\n', 0];
    expect([repo.read('a.txt'), repo.read('b.txt'), repo.git('status', '-s')]).toEqual([text, text, '']);
    expect((await actions(box))[0]).toBe(verb);
    expect(await listAgents(box.context(), {})).toMatchObject([{ added }]);
  },
);
