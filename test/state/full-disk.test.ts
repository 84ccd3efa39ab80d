import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { listHistory } from '../../src/fleet/undo/list-history.ts';
import { CLI, sandbox } from '../support/sandbox.ts';
import { skipUnless, traces } from '../support/stubs.ts';

/** Runs a script in which "$@" is the built command. */
const script = (box, shell, text, args) =>
  spawnSync(shell[0], [...shell.slice(1), '-ec', text, 'sh', process.execPath, CLI, ...args], {
    cwd: box.repo.dir,
    env: box.env,
    encoding: 'utf8',
  });

test('a state write that is cut short leaves the old state, and the work', async () => {
  const box = sandbox();
  const sarah = await box.start('sarah');
  // Unknown keys are carried over, so this one makes every write of the state large.
  const state = JSON.parse(fs.readFileSync(box.paths.state, 'utf8'));
  fs.writeFileSync(box.paths.state, JSON.stringify({ ...state, padding: 'x'.repeat(50_000) }));
  sarah.write({ 'x.txt': 'x\n' });
  const look = () => [fs.readFileSync(box.paths.state, 'utf8'), box.repo.git('rev-parse', 'main')];
  const before = look();

  for (const verb of ['checkpoint', 'kill']) {
    // 16 or 32 KiB, by the shell. Of the files that are written, only the state is larger.
    const { status, stderr } = script(box, ['sh'], 'ulimit -f 32; exec "$@"', [verb, 'sarah']);
    expect([status, stderr]).toEqual([1, expect.stringContaining('EFBIG')]);
    expect([look(), sarah.read('x.txt')]).toEqual([before, 'x\n']);
  }
  expect(await listHistory(box.context())).toMatchObject([{ action: 'prompt' }]);
  expect(await checkpoint(box.context(), { name: 'sarah' })).toMatchObject({ files: ['x.txt'] });
});

test('a full disk leaves the old state, and says what to do', async (context) => {
  context.skip(process.platform !== 'linux', 'only Linux has private mounts');
  const box = sandbox();
  const small = path.join(box.root, 'small');
  fs.mkdirSync(small);
  const inNamespace = ['unshare', '-rm', 'sh'];
  const mount = 'mount -t tmpfs -o size=256k small "$SANDBOX/small"';
  skipUnless(
    context,
    script(box, inNamespace, mount, []).status === 0,
    'this system gives no private mounts',
  );
  await box.start('sarah');
  const before = traces(box);

  const { status, stdout, stderr } = script(
    box,
    inNamespace,
    `${mount}
export XDG_DATA_HOME="$SANDBOX/small"
mkdir "$XDG_DATA_HOME/muster"
cp "$HOME/.local/share/muster/state.json" "$XDG_DATA_HOME/muster"
cat /dev/zero > "$XDG_DATA_HOME/filler" 2> /dev/null || true
"$@" || code=$?
cat "$XDG_DATA_HOME/muster/state.json"
exit $code`,
    ['prompt', '--agents=idle', 'a task'],
  );
  expect([status, stderr]).toEqual([1, expect.stringMatching(/ENOSPC.*free some disk space/s)]);
  expect(stdout).toBe(fs.readFileSync(box.paths.state, 'utf8'));
  expect(traces(box)).toEqual(before);
});
