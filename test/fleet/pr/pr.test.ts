import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { killAgents } from '../../../src/fleet/kill/kill.ts';
import { readChecks } from '../../../src/fleet/pr/check-runs.ts';
import { withPullRequests } from '../../../src/fleet/pr/pr-status.ts';
import { publish } from '../../../src/fleet/pr/publish.ts';
import { findForge, newRequestAddress } from '../../../src/git/forge-url.ts';
import { findPushRemote } from '../../../src/git/remotes.ts';
import { sandbox, writeFiles } from '../../support/sandbox.ts';

const URL = 'https://github.com/acme/shop/pull/7';
const REQUEST = {
  number: 7,
  url: URL,
  state: 'OPEN',
  isDraft: false,
  isCrossRepository: false,
  baseRefName: 'main',
};

/** origin has a web address, and what is pushed to it goes to a bare repository. */
function withRemote(address = 'https://me:secret@github.com/acme/shop.git') {
  const box = sandbox({ files: { '.gitignore': '.env\n' }, config: 'copy: [.env]\n' });
  const remote = box.at(path.join(box.root, 'remote.git'));
  box.repo.git('init', '--quiet', '--bare', remote.dir);
  box.repo.git('remote', 'add', 'origin', address);
  box.repo.git('config', 'remote.origin.pushurl', remote.dir);
  box.repo.git('push', '--quiet', 'origin', 'main');
  box.repo.write({ '.env': 'KEY=1\n' });
  box.program(
    'gh',
    `cd "$SANDBOX"; [ "$2" = list ] && exec cat list; printf '%s\\n' "$@" > args; cat > body; echo ${URL}`,
  );
  const list = (...requests) =>
    writeFiles(box.root, {
      list: JSON.stringify(requests.map((more) => ({ ...REQUEST, statusCheckRollup: [], ...more }))),
    });
  list();
  const given = (name) => fs.readFileSync(path.join(box.root, name), 'utf8');
  return { box, remote, list, given, pr: (name) => publish(box.context(), { name }) };
}

test('pr commits, pushes and opens; then finds; and never forces', async () => {
  const { box, remote, list, given, pr } = withRemote();
  const prompt = `--web $(touch x)\n\n\`more\`${'\nthan a record holds'.repeat(120)}`;
  const sarah = await box.start('sarah', { prompt });
  await expect(pr('sarah')).rejects.toThrow('changed nothing');
  sarah.write({ 'a.txt': 'a\n' });
  expect(await box.json(['pr', 'sarah', '--draft', '--into', 'origin/next'])).toMatchObject({
    outcome: 'opened',
    url: URL,
  });
  expect(given('args')).toBe(
    `pr\ncreate\n--head=${sarah.branch}\n--base=next\n--title=--web $(touch x)\n--body-file=-\n--draft\n--repo=https://github.com/acme/shop\n`,
  );
  expect(given('body')).toBe(prompt);
  expect(remote.git('ls-tree', '--name-only', sarah.branch)).toBe('.gitignore\na.txt\nmuster.yaml');

  list({});
  const commit = sarah.commit({ 'b.txt': 'b\n' });
  expect(await pr('sarah')).toMatchObject({ outcome: 'found', commit });
  sarah.git('commit', '--amend', '--message', 'rewritten');
  await expect(pr('sarah')).rejects.toThrow('has commits that yours lacks');
  expect(remote.git('rev-parse', sarah.branch)).toBe(commit);
});

test('pr and kill follow a branch that the agent renames or leaves, but pr pushes to no base', async () => {
  const { box, remote, pr } = withRemote();
  const sarah = await box.start('sarah');
  const commit = sarah.commit({ 'a.txt': 'a\n' });
  sarah.git('branch', '--move', 'fix/login');
  expect(await box.json(['ls'])).toMatchObject([{ branch: 'fix/login', added: 1 }]);
  expect(await pr('sarah')).toMatchObject({ branch: 'fix/login', commit, outcome: 'opened' });

  box.repo.git('switch', '--quiet', '--detach');
  sarah.git('switch', '--quiet', 'main');
  await expect(pr('sarah')).rejects.toThrow('would skip the review');
  sarah.git('switch', '--quiet', '--create', 'second', commit);
  sarah.write({ 'b.txt': 'b\n' });
  expect(await pr('sarah')).toMatchObject({ branch: 'second' });

  // The user's new branch has the name that muster once gave the agent's.
  box.repo.git('branch', sarah.branch);
  await killAgents(box.context(), { names: ['sarah'] });
  const branches = (repository) => repository.git('branch', '--list', '[a-z]*', '--format=%(refname:short)');
  expect(branches(remote)).toBe('fix/login\nmain\nsecond');
  expect(branches(box.repo)).toBe(`fix/login\nmain\n${sarah.branch}\nsecond`);
});

test('copied files and uncommitted changes are never published', async () => {
  const { box, remote, pr } = withRemote();
  const sarah = await box.start('sarah');
  sarah.git('add', '--force', '.env');
  sarah.commit({ 'a.txt': 'a\n' });
  sarah.git('rm', '--cached', '.env');
  sarah.commit({ 'b.txt': 'b\n' });
  await expect(pr('sarah')).rejects.toThrow('hold .env');

  box.repo.write({ 'mine.txt': 'private\n' });
  const dirty = await box.start('dirty', { dirty: true });
  await box.start('child', { base: dirty.branch });
  for (const name of ['dirty', 'child']) await expect(pr(name)).rejects.toThrow('uncommitted changes');
  expect(remote.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
});

test('when gh fails, the push is reported with an address', async () => {
  const { box } = withRemote();
  box.program('gh', 'echo "please log in" >&2; exit 4');
  const sarah = await box.start('sarah');
  sarah.write({ 'a.txt': 'a\n' });
  expect(await box.muster(['pr', 'sarah'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining(`https://github.com/acme/shop/compare/main...${sarah.branch}?expand=1`),
    stderr: expect.stringContaining('please log in'),
  });
});

test('without gh, pr pushes and gives the address', async () => {
  const { box, remote } = withRemote();
  const sarah = await box.start('sarah');
  const commit = sarah.commit({ 'a.txt': 'a\n' });
  const PATH = path.join(box.root, 'only-git');
  fs.mkdirSync(PATH);
  fs.symlinkSync(which.sync('git'), path.join(PATH, 'git'));
  const published = await publish(box.context({ env: { ...box.env, PATH } }), { name: 'sarah' });
  expect(published.problem).toBeUndefined();
  expect(published.url).toBe(`https://github.com/acme/shop/compare/main...${sarah.branch}?expand=1`);
  expect(remote.git('rev-parse', sarah.branch)).toBe(commit);
});

test.each([
  ['git@github.com:a/b.git', 'https://github.com/a/b/compare/main...x/%231?expand=1'],
  ['ssh://git@ssh.github.com:443/a/b', 'https://github.com/a/b/compare/main...x/%231?expand=1'],
  [
    'https://me:p%40ss@bitbucket.org/a/b.git/',
    'https://bitbucket.org/a/b/pull-requests/new?source=x%2F%231&dest=main',
  ],
  [
    'https://token@gitlab.example.com:8443/a/b/c.git',
    'https://gitlab.example.com:8443/a/b/c/-/merge_requests/new?merge_request%5Bsource_branch%5D=x%2F%231&merge_request%5Btarget_branch%5D=main',
  ],
  ['/srv/git/b.git', undefined],
])('the address for %s', (remote, address) => {
  const forge = findForge(remote);
  expect(forge && newRequestAddress(forge, 'x/#1', 'main')).toBe(address);
});

test('ls --pr gives state and checks, or unknown', async () => {
  const { box, list } = withRemote();
  const sarah = await box.start('sarah');
  const look = async (deadline) => (await withPullRequests(box.context(), [sarah], deadline))[0].pr;
  list({ isCrossRepository: true });
  expect((await look()).state).toBe('none');
  for (const [check, checks] of [
    [{ state: 'SUCCESS' }, 'passing'],
    [{ conclusion: '' }, 'pending'],
    [{ conclusion: 'FAILURE' }, 'failing'],
  ]) {
    list({ state: 'CLOSED' }, { isDraft: true, statusCheckRollup: [{ conclusion: 'SKIPPED' }, check] });
    expect(await look()).toEqual({ state: 'draft', number: 7, url: URL, checks });
  }
  expect((await box.muster(['ls', '--pr'])).stdout).toContain('#7 draft, failing');
  for (const body of ['exit 1', 'echo nonsense', 'exec sleep 600']) {
    box.program('gh', body);
    expect((await look(300)).state).toBe('unknown');
  }
  expect(box.warnings.at(-1)).toContain('no answer in time');
});

test('a run that was replaced no longer counts', async () => {
  const box = sandbox();
  const time = (minute) => (minute === undefined ? '0001-01-01T00:00:00Z' : `2026-01-01T10:0${minute}:00Z`);
  const ran = (conclusion, from, to, workflowName = 'CI') => ({
    name: 'test',
    workflowName,
    conclusion,
    startedAt: time(from),
    completedAt: time(to),
  });
  const checks = (...runs) => readChecks(box.context(), URL, runs, 60_000);

  box.program('gh', 'echo "unknown flag: --json" >&2; exit 1');
  expect(await checks(ran('SUCCESS', 3, 4), ran('FAILURE', 1, 2))).toBe('passing');
  expect(await checks(ran('CANCELLED', 1, 3), ran('SUCCESS', 2, 4))).toBe('passing');
  expect(await checks(ran('FAILURE', 1, 2), ran(''))).toBe('pending');
  expect(await checks(ran('SUCCESS', 1, 2), ran('FAILURE', 3, 4))).toBe('failing');
  expect(await checks(ran('FAILURE', 1, 3), ran('SUCCESS', 2, 4))).toBe('failing');
  expect(await checks(ran('FAILURE', 1, 2, 'Docs'), ran('SUCCESS', 3, 4))).toBe('failing');

  // One run was for the push and one for the pull request, which only gh can tell.
  box.program('gh', `echo '[{"state":"FAILURE"},{"state":"SUCCESS"}]'`);
  expect(await checks(ran('FAILURE', 1, 2), ran('SUCCESS', 3, 4))).toBe('failing');
});

test("a token that can't read checks still finds the pull request", async () => {
  const { box, pr } = withRemote();
  const refusal = 'GraphQL: Resource not accessible by personal access token (repository.pullRequests)';
  box.program(
    'gh',
    `case "$*" in *statusCheckRollup*) echo '${refusal}' >&2; exit 1;; esac; echo '${JSON.stringify([REQUEST])}'`,
  );
  const sarah = await box.start('sarah');
  sarah.write({ 'a.txt': 'a\n' });
  expect(await pr('sarah')).toMatchObject({ outcome: 'found', url: URL });
  expect(await box.muster(['ls', '--pr'])).toMatchObject({
    stdout: expect.stringContaining('#7 open, checks unknown'),
    stderr: expect.stringContaining("isn't allowed to read checks"),
  });
});

test("pr pushes to its base's pushRemote, and opens the request where pushurl leads", async () => {
  const { box, remote, given, pr } = withRemote();
  const mine = box.at(path.join(box.root, 'mine.git'));
  box.repo.git('init', '--quiet', '--bare', mine.dir);
  // This stands in for ssh, and serves the bare repository whichever one is asked for.
  box.repo.git('config', 'core.sshCommand', box.program('no-ssh', `exec git receive-pack '${mine.dir}'`));
  box.repo.git('config', 'ssh.variant', 'simple');
  box.repo.git('remote', 'add', 'mine', 'https://github.com/acme/shop.git');
  box.repo.git('config', 'remote.mine.pushurl', 'git@github.com:me/shop.git');
  box.repo.git('config', 'branch.main.pushRemote', 'mine');
  const sarah = await box.start('sarah');
  const commit = sarah.commit({ 'a.txt': 'a\n' });
  expect(await pr('sarah')).toMatchObject({ remote: 'mine', outcome: 'opened' });
  expect(given('args')).toContain('--repo=https://github.com/me/shop\n');
  expect([mine.git('rev-parse', sarah.branch), remote.git('branch', '--list', sarah.branch)]).toEqual([
    commit,
    '',
  ]);

  const find = () => findPushRemote(box.context(), [sarah.branch, 'main']);
  box.repo.git('config', 'remote.mine.pushurl', 'work-alias:Acme/shop.git');
  expect((await find()).url).toBe('https://github.com/acme/shop.git');
  box.repo.git('config', `branch.${sarah.branch}.pushRemote`, 'origin');
  expect((await find()).name).toBe('origin');
  box.repo.git('config', `branch.${sarah.branch}.pushRemote`, 'gone');
  await expect(find()).rejects.toThrow("not a remote's name");
});
