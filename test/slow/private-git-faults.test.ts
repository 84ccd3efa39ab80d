import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { publish } from '../../src/fleet/pr/publish.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { privateGitScene } from '../support/private-git.ts';

test("a git that hangs in a sandbox is that agent's problem, and no bar to a forced kill", async (context) => {
  const { box, ctx, repo, start } = privateGitScene(context);
  const sam = await start('sam');
  await box.start('kim');
  const hasty = { ...ctx, sandboxLimitMs: 500 };
  const expectHang = async () => {
    const rows = Object.fromEntries((await listAgents(hasty, {})).map((row) => [row.name, row]));
    expect(rows.sam.detail).toMatch(/didn't finish in the sandbox/);
    expect(rows.kim.detail ?? '').not.toMatch(/finish/);
  };
  await sam.sh(`git config filter.slow.clean 'sleep 600'
    echo '*.txt filter=slow' >.gitattributes; echo x >a.txt`);
  await expectHang();
  // With a pipe for its config, every git hangs, even the exchange's own.
  await sam.sh(`config=$(git rev-parse --git-path config); git branch side; rm "$config"; mkfifo "$config"`);
  await expectHang();

  const [killed] = await killAgents(hasty, { names: ['sam'], force: true });
  expect(repo.git('show', `${killed.snapshot}:a.txt`)).toBe('x');
});

test('a forced kill sets a damaged git folder aside, and saves the files and the sound commits', async (context) => {
  const { box, ctx, repo, start, row } = privateGitScene(context);
  const sam = await start('sam');
  const sound = await sam.sh('git commit -qm Sound --allow-empty; git rev-parse HEAD');
  await row('sam');
  const unsound = await sam.sh(`tree=$(printf '100644 blob %040d\\tlost\\n' 1 | git mktree --missing)
    git update-ref HEAD "$(git commit-tree -m Unsound -p HEAD "$tree")"; echo edit >a.txt; git rev-parse HEAD`);
  const [refused] = await killAgents(ctx, { names: ['sam'] });
  expect(refused).toMatchObject({ killed: false, problem: { hint: expect.stringContaining('--force') } });

  const [killed] = await killAgents(ctx, { names: ['sam'], force: true });
  expect(killed.killed).toBe(true);
  expect(repo.git('show', `${killed.snapshot}:a.txt`)).toBe('edit');
  expect(repo.git('rev-list', killed.snapshot)).toContain(sound);
  const [, folder] = /set aside in (\S+)\./.exec(box.warnings.join('\n'));
  expect(fs.readFileSync(path.join(folder, 'common/refs/heads', sam.branch), 'utf8').trim()).toBe(unsound);
});

test.for(['branch -m', 'switch -qc'])('ls, pr, kill and undo follow git %s', async (command, context) => {
  const { box, ctx, repo, start, row, agentNamed } = privateGitScene(context);
  const remote = box.at(path.join(box.root, 'remote.git'));
  repo.git('init', '--quiet', '--bare', remote.dir);
  repo.git('remote', 'add', 'origin', remote.dir);
  repo.git('push', '--quiet', 'origin', 'main');
  const sam = await start('sam');
  await sam.sh(`echo 1 >a.txt; git commit -qam One; git ${command} fix; echo 2 >b.txt; git commit -qam Two`);
  expect(await row('sam')).toMatchObject({ branch: 'fix', added: 2 });
  await publish(ctx, { name: 'sam' });
  expect(remote.git('log', '--format=%s', 'fix')).toBe('Two\nOne\nfirst');

  const [killed] = await killAgents(ctx, { names: ['sam'] });
  expect(killed.left).toEqual(['the branch sam-sandbox/fix']);
  expect(repo.git('log', '--format=%s', 'sam-sandbox/fix')).toBe('Two\nOne\nfirst');
  await undo(ctx, {});
  expect(await agentNamed('sam').sh('git branch --show-current; git log -1 --format=%s')).toBe('fix\nTwo');
});
