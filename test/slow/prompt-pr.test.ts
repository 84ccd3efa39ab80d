import path from 'node:path';
import { expect, test } from 'vitest';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { withPullRequests } from '../../src/fleet/pr/pr-status.ts';
import { publish } from '../../src/fleet/pr/publish.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';

const URL = 'https://github.com/acme/shop/pull/7';

/** Folders stand for GitHub's repositories. Request 7 has one commit, on the branch `head` of `owner`. */
function withRequest(owner, head) {
  const box = sandbox();
  const hub = (name) => box.at(path.join(box.root, 'hub', name, 'shop.git'));
  for (const name of ['acme', 'visitor']) box.repo.git('clone', '--quiet', '--bare', '.', hub(name).dir);
  box.repo.git('remote', 'add', 'origin', 'https://github.com/acme/shop.git');
  box.repo.git('config', `url.${box.root}/hub/.insteadOf`, 'https://github.com/');
  box.repo.git('switch', '--quiet', '--detach');
  const tip = box.repo.commit({ 'theirs.txt': 't\n' });
  box.repo.git('push', '--quiet', hub(owner).dir, `HEAD:refs/heads/${head}`);
  box.repo.git('push', '--quiet', hub('acme').dir, 'HEAD:refs/pull/7/head');
  box.repo.git('switch', '--quiet', 'main');
  const request = {
    number: 7,
    url: URL,
    isDraft: false,
    baseRefName: 'main',
    headRefName: head,
    isCrossRepository: owner !== 'acme',
    headRepository: { name: 'shop' },
    headRepositoryOwner: { login: owner },
    statusCheckRollup: [],
  };
  const setState = (state) => writeFiles(box.root, { request: JSON.stringify({ ...request, state }) });
  setState('OPEN');
  box.program('gh', 'r=$(cat "$SANDBOX/request"); case $2 in view) echo "$r";; list) echo "[$r]";; esac');
  return { box, ctx: box.context(), hub, tip, setState };
}

test("an agent continues a request's branch, pr updates that request, and kill leaves the branch", async () => {
  const { box, ctx, hub, tip, setState } = withRequest('acme', 'login');
  const sarah = await box.start('sarah', { pr: '#7' });
  expect(sarah).toMatchObject({ branch: 'login', base: 'origin/main', added: 1 });
  expect(sarah.git('rev-parse', 'HEAD')).toBe(tip);
  await expect(box.start('john', { pr: URL })).rejects.toThrow('is checked out in');

  const commit = sarah.commit({ 'more.txt': 'm\n' });
  sarah.git('branch', '--move', 'mine');
  expect(await publish(ctx, { name: 'sarah' })).toMatchObject({
    outcome: 'found',
    url: URL,
    branch: 'login',
  });
  expect(hub('acme').git('rev-parse', 'login')).toBe(commit);
  await killAgents(ctx, { names: ['sarah'] });
  expect(box.repo.git('rev-parse', 'mine')).toBe(commit);

  setState('MERGED');
  await expect(box.start('john', { pr: '7' })).rejects.toThrow('is merged');
});

test("work on a request from a fork's main goes to that fork, and nowhere else", async () => {
  const { box, ctx, hub, setState } = withRequest('visitor', 'main');
  const before = hub('acme').git('for-each-ref');
  const [sarah] = await box.json(['prompt', '--name', 'sarah', '--agents', 'idle', '--pr', '7']);
  expect(sarah).toMatchObject({ branch: 'pr-7', prompt: '' });
  expect(await withPullRequests(ctx, [sarah])).toMatchObject([{ pr: { state: 'open', number: 7 } }]);

  const commit = box.at(sarah.worktree).commit({ 'more.txt': 'm\n' });
  expect(await publish(ctx, { name: 'sarah' })).toMatchObject({ outcome: 'found', remote: 'visitor/shop' });
  expect(hub('visitor').git('rev-parse', 'main')).toBe(commit);
  expect(hub('acme').git('for-each-ref')).toBe(before);

  setState('CLOSED');
  expect((await publish(ctx, { name: 'sarah' })).problem?.message).toContain('is closed');
});
