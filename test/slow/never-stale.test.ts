/** The service's `ls` must equal a fresh reading, whatever happened just before the question. */
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { poll } from '../../src/base/poll.ts';
import { findWorktree } from '../../src/fleet/agent/locations.ts';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { askListing } from '../../src/fleet/list/ask-listing.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { askService } from '../../src/fleet/service/client.ts';
import { ensureService } from '../../src/fleet/service/ensure.ts';
import { adoptWorktree } from '../../src/fleet/start/adopt.ts';
import { git } from '../../src/git/git.ts';
import { readAgents } from '../../src/state/store.ts';
import { rememberingLs } from '../support/remembering-ls.ts';
import { IS_SOAK, SEED } from '../support/sampling.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';
import { useNewestGit } from '../support/stubs.ts';

const FOLDERS = ['src', 'src/deep', 'new', 'build'];
const RULES = ['', 'build/\n', 'new/\n', 'deep/\n', '*.js\n!a.js\n'];
const FILES = { '.gitignore': 'build/\n', 'src/a.js': 'a\n', 'src/deep/b.js': 'b\n' };

const inside = ({ agent }, name) => path.join(agent.dir, name);

/** Each makes one change. One that makes no sense at that moment throws, and is passed over. */
const MOVES = {
  edit: ({ agent, file, text }) => agent.write({ [file]: text }),
  'delete a file': ({ agent, file }) => agent.write({ [file]: null }),
  'delete a folder': ({ agent, folder }) => agent.write({ [folder]: null }),
  'replace a folder': ({ agent, folder, file, text }) => agent.write({ [folder]: null, [file]: text }),
  'rename a folder': (draw) => fs.renameSync(inside(draw, draw.folder), inside(draw, draw.other)),
  'make an empty folder': (draw) => fs.mkdirSync(inside(draw, draw.folder)),
  'change .gitignore': ({ agent, rule }) => agent.write({ '.gitignore': rule }),
  'change an inner .gitignore': ({ agent, rule }) => agent.write({ 'src/.gitignore': rule }),
  'change info/exclude': ({ box, rule }) => box.repo.write({ '.git/info/exclude': rule }),
  'change the global ignore file': ({ box, rule }) => writeFiles(box.home, { '.config/git/ignore': rule }),
  'track by force': ({ agent, file, text }) => {
    agent.write({ [file]: text });
    agent.git('add', '--force', file);
  },
  commit: ({ agent }) => {
    agent.git('add', '--all');
    agent.git('commit', '--message', 'work');
  },
  'merge the base': ({ agent }) => agent.git('merge', '--no-edit', 'main'),
  'move the branch from outside': ({ box, agent }) =>
    box.repo.git('update-ref', `refs/heads/${agent.branch}`, 'main'),
  'commit on the target': ({ box, text }) => box.repo.commit({ 'src/a.js': text }),
  'move the base back': ({ box }) => box.repo.git('update-ref', 'refs/heads/main', 'main~1'),
  'merge by hand': ({ box, agent }) => box.repo.git('merge', '--ff-only', agent.branch),
  'switch the target': ({ box, rule }) =>
    box.repo.git('switch', '--force', ...(rule ? ['-C', `topic/${rule.length}`, 'main~1'] : ['main'])),
  'pack refs': ({ box }) => box.repo.git('pack-refs', '--all'),
  'rename the branch': ({ agent, text }) => agent.git('branch', '--move', `${agent.name}-${text.length}`),
  'switch the branch': ({ agent, rule }) =>
    agent.git('switch', ...(rule ? ['-C', `${agent.name}-side`] : ['--detach'])),
  'link a folder': (draw) => fs.symlinkSync(draw.box.home, inside(draw, 'linked')),
  "change the checkout's rules": ({ box, rule }) =>
    box.repo.write({ '.gitignore': `${FILES['.gitignore']}${rule.length % 2 ? 'linked/\n' : ''}` }),
  'land a part': ({ box, agent }) => checkpoint(box.context(), { name: agent.name, only: ['src'] }),
};

const draws = fc.record({
  name: fc.constantFrom(...Object.keys(MOVES)),
  who: fc.nat(1),
  folder: fc.constantFrom(...FOLDERS),
  other: fc.constantFrom(...FOLDERS),
  base: fc.constantFrom('a.js', 'b.js'),
  rule: fc.constantFrom(...RULES),
});

/** An idle program goes from `running` to `unknown` with time alone, so statuses are left out. */
const measured = (rows) => rows.map(({ status, outcome, updatedAt, ...rest }) => rest);

async function adopt(box, name) {
  const folder = path.join(box.root, name);
  box.repo.git('worktree', 'add', '-b', name, folder);
  const { agents } = await adoptWorktree(box.context(), { path: folder, name, agents: 'idle' });
  return { ...agents[0], ...box.at(folder) };
}

async function compareAfterRandomChanges(box, seed, count) {
  const agents = [await box.start('ann'), await adopt(box, 'bob')];
  const ctx = box.context();
  const request = { cwd: box.repo.dir, options: { json: true }, env: {}, stdout: {}, stderr: {} };
  const ask = () => askService(ctx, 'ls', request);
  const served = () => poll(() => ensureService(ctx) ?? ask(), { timeoutMs: 60_000 });
  const trace = path.join(box.root, 'git-trace');
  box.repo.git('config', '--global', 'trace2.normalTarget', trace);
  async function isRemembered() {
    fs.writeFileSync(trace, '');
    await served();
    return !fs.readFileSync(trace, 'utf8').includes('cmd_name status');
  }
  const history = [];
  const answers = new Set();
  async function compare() {
    const remembered = measured(JSON.parse(Object.fromEntries(await served()).stdout));
    expect(remembered, `seed ${seed}, after: ${history.join(', ')}`).toEqual(
      measured(await listAgents(ctx, { usage: true })),
    );
    answers.add(JSON.stringify(remembered));
  }

  await compare();
  // The first listing sets no watch. Once one needs no `git status`, they are all set.
  if (process.platform === 'linux') await expect.poll(isRemembered, { interval: 400 }).toBe(true);
  for (const [n, draw] of fc.sample(fc.noBias(draws), { seed, numRuns: count }).entries()) {
    const file = `${draw.folder}/${draw.base}`;
    const change = { ...draw, box, agent: agents[draw.who], file, text: `line ${n}\n`.repeat(n + 1) };
    // A lost watch shows only at the next edit, so one follows each move, once the service has taken the move in.
    for (const name of new Set([draw.name, 'edit'])) {
      try {
        await MOVES[name](change);
        history.push(`${name} (${change.agent.name} ${file})`);
      } catch {
        // A merge that stops at a conflict has still changed something.
        history.push(`failed: ${name}`);
      }
      change.text += 'more\n';
      await compare();
    }
  }
  // Changes that never reached a row would prove nothing.
  expect(answers.size).toBeGreaterThan(count / 2);
}

test('with refs as files, loose and packed', () =>
  compareAfterRandomChanges(sandbox({ files: FILES }), SEED, IS_SOAK ? 150 : 24));

test('with reftable', async (context) => {
  const box = sandbox({ files: FILES });
  useNewestGit(context, box);
  box.repo.git('refs', 'migrate', '--ref-format=reftable');
  await compareAfterRandomChanges(box, SEED + 1, IS_SOAK ? 150 : 14);
});

test('the service prints what the command would, and leaves errors to the command', async () => {
  const box = sandbox({ files: FILES });
  box.program('brief', 'exit 0');
  const ann = await box.start('ann', {
    agents: 'brief',
    prompt: 'a task that is too long for a narrow terminal',
  });
  ann.write({ 'src/a.js': 'b\n' });
  await expect.poll(() => listAgents(box.context(), {})).toMatchObject([{ status: 'exited' }]);
  const screen = { FORCE_COLOR: '1', COLUMNS: '70' };
  const ls = async (flags, env) =>
    (await box.muster(['ls', ...flags], { env: { ...screen, ...env } })).stdout;
  // The service doesn't answer a caller whose git settings differ, and a caller with no git can't answer itself.
  const [byItself, byService] = [{ GIT_CONFIG_COUNT: '0' }, { PATH: box.home }];
  for (const flags of [[], ['-a', '--usage'], ['--total', '--json']]) {
    const expected = await ls(flags, byItself);
    expect(expected).toMatch(/ann|"agents": 1/);
    await expect.poll(() => ls(flags, byService)).toBe(expected);
  }
  // `ls --pr` and MCP ask for the rows as data.
  expect((await askListing(box.context({ env: { ...box.env, ...byService } }), {})).agents).toEqual(
    await listAgents(box.context(), {}),
  );
  expect(await box.muster(['ls'], { cwd: box.home })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('is not in a git repository'),
  });
});

test.runIf(process.platform === 'linux')("with a sandbox's private git folder", async () => {
  const box = sandbox({ files: FILES, config: 'sandbox: true\n' });
  const ann = await box.start('ann');
  const ls = rememberingLs(box);
  const own = findWorktree(box.context(), readAgents(box.paths)[0]);
  const steps = [
    () => ann.write({ 'new/c.js': 'c\n' }),
    () => git(own, ['add', '--all']).then(() => git(own, ['commit', '--message', 'work'])),
    () => git(own, ['switch', '--create', 'side']),
    () => box.repo.commit({ 'src/a.js': 'b\n' }),
    () => git(own, ['merge', '--no-edit', 'main']),
  ];
  for (const step of steps) {
    await ls.untilWatched();
    await step();
    expect(measured(await ls.list()), String(step)).toEqual(measured(await listAgents(box.context(), {})));
  }
});
