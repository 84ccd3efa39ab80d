import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { readIfExists } from '../../src/base/files.ts';
import { findService } from '../../src/fleet/service/presence.ts';
import { stopService } from '../../src/fleet/service/stop.ts';
import { readAudit } from '../../src/state/audit.ts';
import { startReplay } from '../support/codex-replay.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';
import { open } from '../support/stubs.ts';
import { installTaker, TAKER_CONFIG } from '../support/turn-taker.ts';

const NOTIFY = 'notify: echo "$MUSTER_MESSAGE" >> "$SANDBOX/heard"\n';

const heardIn = (box) => () => (readIfExists(path.join(box.root, 'heard')) ?? '').split('\n').slice(0, -1);

test('auto --background answers for one repository, across a restart, and only what it leaves is announced', async () => {
  const box = sandbox();
  writeFiles(box.home, { '.config/muster/config.yaml': `${NOTIFY}approvals:\n  deny: [curl]\n` });
  const asked = () => heardIn(box)().filter((line) => line.includes('asks'));
  const decisions = () => readAudit(box.paths).map(({ agent, decision }) => `${agent} ${decision}`);
  expect(await box.json(['auto', '--background'])).toMatchObject({ repository: box.repo.dir, strict: false });

  const blog = box.newRepository('blog');
  const ann = await startReplay(box, 'ann');
  const bob = await startReplay(
    { ...box, start: (name, input) => box.start(name, input, { cwd: blog.dir }) },
    'bob',
  );
  ann.cue('command', 'touch a');
  bob.cue('command', 'touch b');
  const listed = await box.muster(['ls']);
  expect(listed.stderr).toContain('auto is on');
  await expect.poll(ann.keys).toBe('1');
  await expect.poll(asked).toEqual([expect.stringMatching(/^bob asks: Run: touch b \| blog/)]);

  process.kill(findService(box.paths).pid, 'SIGKILL');
  await expect.poll(() => findService(box.paths)).toBeUndefined();
  ann.cue('command', 'git push');
  expect(await box.json(['ls', '-a'])).toMatchObject([{ auto: 'on' }, { auto: 'off' }]);
  await expect
    .poll(asked)
    .toEqual([expect.stringMatching(/^bob/), expect.stringMatching(/^ann asks: Run: git push/)]);

  expect((await box.muster(['auto', '--off'])).stdout).toBe(`auto is off for ${box.repo.dir}.`);
  ann.cue('command', 'touch c');
  await expect.poll(() => asked().at(-1)).toContain('touch c');
  expect([decisions(), ann.keys(), bob.keys()]).toEqual([['ann approved', 'ann left'], '1', '']);
});

test('auto --background is refused to an agent, and with names', async () => {
  const box = sandbox();
  expect(await box.muster(['auto', '--background'], { env: { MUSTER_AGENT_ID: 'a1' } })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('only the user can'),
  });
  expect((await box.muster(['auto', '--background', 'ann'])).exitCode).toBe(2);
  expect((await box.muster(['auto', '--off'])).stdout).toBe('auto was not on.');
});

test("the service announces an agent on another tmux server than its own, with that launcher's environment", async () => {
  const box = sandbox({
    config: TAKER_CONFIG + NOTIFY.replace('$MUSTER_MESSAGE', '$MUSTER_AGENT $MUSTER_EVENT $WHO'),
  });
  installTaker(box);
  const other = path.join(box.root, 'u');
  fs.mkdirSync(other);
  await box.muster(['prompt', '--agents=taker', '--name=ann', 'hold never'], { env: { WHO: 'first' } });
  await expect.poll(() => findService(box.paths)?.card).toBeDefined();
  await box.start(
    'bob',
    { agents: 'taker', prompt: 'hold bob' },
    { env: { ...box.env, TMUX_TMPDIR: other, WHO: 'second' } },
  );
  open(box, 'bob');
  await expect.poll(heardIn(box)).toEqual(['bob finished second']);
  await stopService(box.paths);
});
