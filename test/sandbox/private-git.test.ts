import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { git, tryGit } from '../../src/git/git.ts';
import { listSettings } from '../../src/git/settings-files.ts';
import { planBranch, planGifts } from '../../src/sandbox/git/plan-refs.ts';
import { formatSettings, withoutSecrets } from '../../src/sandbox/git/settings.ts';
import { privateGitScene } from '../support/private-git.ts';
import { SEED } from '../support/sampling.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';

test('settings that hold or fetch a secret stay outside', () => {
  const given = {
    'user.name': 'Sam',
    'remote.origin.url': 'https://sam:SECRET@example.com/a.git',
    'remote.token.url': 'https://SECRET@example.com/b.git',
    'remote.ssh.url': 'ssh://git:SECRET@example.com/c.git',
    'url.https://SECRET@example.com/.insteadof': 'ex:',
    'http.https://example.com/.extraheader': 'Authorization: SECRET',
    'credential.helper': '!echo password=SECRET',
    'core.sshcommand': 'ssh -i SECRET',
    'remote.origin.proxy': 'sam:SECRET@proxy',
    'github.token': 'SECRET',
    'sendemail.smtppass': 'SECRET',
  };
  const kept = withoutSecrets(Object.entries(given).map(([key, value]) => ({ key, value })));
  expect(Object.fromEntries(kept.map(({ key, value }) => [key, value]))).toEqual({
    'user.name': 'Sam',
    'remote.origin.url': 'https://example.com/a.git',
    'remote.token.url': 'https://example.com/b.git',
    'remote.ssh.url': 'ssh://git@example.com/c.git',
    'url.https://example.com/.insteadof': 'ex:',
  });
});

test('git reads back any settings as they were', async () => {
  const box = sandbox();
  const text = (more) => fc.string({ unit: fc.constantFrom(...`a. "\\#;=[]é\t${more}`) });
  const setting = fc.record({
    key: fc.oneof(
      fc.constant('some.flag'),
      text('').map((name) => `some.${name}.key`),
    ),
    value: fc.option(text('\n'), { nil: undefined }),
  });
  const settings = fc.sample(setting, { seed: SEED, numRuns: 300 });
  writeFiles(box.home, { '.gitconfig': formatSettings(settings) });
  const read = await listSettings({ cwd: box.root, env: box.env });
  expect(read.map(({ key, value }) => ({ key, value }))).toEqual(settings);
});

test("no plan overwrites a branch that the agent has moved, or a commit of the user's without notice", () => {
  const [OWN, SIDE, TAG] = ['refs/heads/own', 'refs/heads/side', 'refs/tags/v1'];
  const refs = fc
    .dictionary(fc.constantFrom(OWN, SIDE, TAG), fc.constantFrom('1', '2', '3'))
    .map((ids) => new Map(Object.entries(ids)));
  const holds = (sides) => {
    const hasMoved = (side, ref) => side.has(ref) && side.get(ref) !== sides.agreed.get(ref);
    const gifts = planGifts(sides, OWN, OWN).map(({ ref }) => ref);
    expect(gifts).not.toContain(OWN);
    if (hasMoved(sides.own, SIDE)) expect(gifts).not.toContain(SIDE);
    if (hasMoved(sides.real, TAG) && sides.own.get(TAG) !== sides.real.get(TAG)) expect(gifts).toContain(TAG);
    expect(planGifts(sides, OWN, SIDE).map(({ ref }) => ref)).not.toContain(SIDE);

    const plan = planBranch(sides, OWN);
    expect(plan.move === 'none').toBe(sides.own.get(OWN) === sides.real.get(OWN));
    if (hasMoved(sides.own, OWN)) expect(plan.move).not.toBe('give');
    if (plan.move === 'take') expect(plan.hasMovedToo).toBe(hasMoved(sides.real, OWN));
  };
  fc.assert(fc.property(fc.record({ real: refs, own: refs, agreed: refs }), holds), {
    seed: SEED,
    numRuns: 500,
  });
});

test('a repository whose filter needs a key is refused before anything is made', async (context) => {
  const { box, repo, start } = privateGitScene(context);
  writeFiles(repo.dir, { '.git/git-crypt/keys/default': 'made up' });
  await expect(start('sam')).rejects.toThrow(/uses git-crypt/);
  expect([repo.git('branch'), fs.existsSync(box.paths.state)]).toEqual(['* main', false]);
});

test("an exchange's record still has the format of version 1", async (context) => {
  const { box, repo, start } = privateGitScene(context);
  repo.git('branch', 'work');
  const sam = await start('sam', { branch: 'work' });
  const read = (file) => fs.readFileSync(file, 'utf8');
  const fixture = read(path.join(import.meta.dirname, '../fixtures/v1/sandbox-agreed.json'));
  expect(JSON.parse(read(path.join(box.paths.sandbox(sam.id), 'git/agreed.json')))).toEqual(
    JSON.parse(fixture.replaceAll('a'.repeat(40), repo.git('rev-parse', 'main'))),
  );
});

test('nothing unsound leaves a sandbox, and no link in it leads muster to a secret', async (context) => {
  const { box, ctx, repo, start, row } = privateGitScene(context);
  const secret = path.join(box.home, 'secret');
  fs.writeFileSync(secret, 'made-up secret');
  const sam = await start('sam');
  const first = repo.git('rev-parse', 'main');

  const outside = { cwd: sam.dir, env: ctx.env };
  await expect(tryGit(outside, ['status'])).rejects.toThrow(/can't run there outside the sandbox/);
  expect(await git(outside, ['rev-parse', 'HEAD'])).toBe(first);

  await sam.sh(`ln -sf ${secret} "$(git rev-parse --git-path index)"`);
  await row('sam');
  const scratch = path.join(box.paths.sandbox(sam.id), 'git/scratch');
  const copies = fs.readdirSync(scratch).map((name) => fs.readFileSync(path.join(scratch, name), 'latin1'));
  expect(copies.map((copy) => copy.slice(0, 4))).toEqual(['DIRC']);

  await sam.sh(`tree=$(printf '100644 blob %040d\\tlost\\n' 1 | git mktree --missing)
    git update-ref HEAD "$(git commit-tree -m Unsound -p HEAD "$tree")"`);
  expect((await row('sam')).detail).toMatch(/git folder is damaged/);
  expect(repo.git('rev-parse', sam.branch)).toBe(first);
});

test("a stash outlasts a gc on both sides, and counts as the agent's whatever branch it names", async (context) => {
  const { ctx, repo, start, row } = privateGitScene(context);
  const sam = await start('sam');
  await sam.sh(
    `echo stashed >a.txt; git stash store -m 'On gone: x' "$(git stash create)"; git reset -q --hard; git gc -q`,
  );
  await row('sam');
  await sam.sh('git gc -q');
  repo.git('gc', '--quiet', '--prune=now');
  expect(await sam.sh('git show stash:a.txt')).toBe('stashed');
  await expect(checkpoint(ctx, { name: 'sam' })).rejects.toThrow(/has work in stash@\{0\}/);
});
