import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { resolvePaths } from '../../src/state/paths.ts';
import { LAYOUTS } from '../support/layouts.ts';
import { sandboxedAgents } from '../support/private-git.ts';
import { IS_SOAK } from '../support/sampling.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';

const FILES = { 'README.md': 'shop\n', 'src/app.txt': 'one\n', 'far/away.txt': 'far\n' };

const allOf =
  (...layouts) =>
  (box, context) =>
    layouts.map((layout) => layout(box, context)).at(-1);

/** Beside what a row of LAYOUTS returns, `work` is a script for the agent, and `state` one that must outlast a kill. */
const USUAL = {
  'submodules, LFS and signed commits': (box, context) => {
    allOf(
      LAYOUTS['submodules, with submodule.recurse'],
      LAYOUTS.LFS,
      LAYOUTS['signed commits'],
    )(box, context);
    return {
      work: 'git submodule -q update --init; cd lib; git switch -qc mine; git commit -q --allow-empty -m Inner; git checkout -q -',
      state: 'git -C lib log --format=%s mine; cat old.bin',
      landed(repo) {
        expect(repo.git('show', 'main:src/new.bin')).toContain('git-lfs.github.com/spec');
        expect(repo.git('cat-file', 'commit', 'main^')).toContain('gpgsig');
      },
    };
  },
  'a shallow clone': LAYOUTS['a shallow clone'],
  reftable: LAYOUTS.reftable,
};

/** These rows are refused, or test tmux, a second agent, the choice of a branch, or hooks that write outside. */
const UNSUITABLE = /^(an unlocked git-crypt|tmux|two clones|hooks that print|a detached HEAD|a tag and)/;

const MORE = {
  ...Object.fromEntries(Object.entries(LAYOUTS).filter(([name]) => !UNSUITABLE.test(name))),
  'borrowed objects': (box) => {
    box.repo.git('clone', '--quiet', '--shared', '.', path.join(box.root, 'borrower'));
    return { repo: box.at(path.join(box.root, 'borrower')) };
  },
  'worktrees in the git folder': (box) =>
    void box.repo.commit({ 'muster.yaml': 'worktreeRoot: .git/agents\n' }),
  'hooks in the home folder': (box) => {
    const hooks = path.join(box.home, 'hooks');
    fs.mkdirSync(hooks);
    fs.writeFileSync(path.join(hooks, 'commit-msg'), '#!/bin/sh\nprintf "\\nHooked\\n" >>"$1"\n', {
      mode: 0o755,
    });
    box.repo.git('config', '--global', 'core.hooksPath', '~/hooks');
    return { landed: (repo) => expect(repo.git('log', '-2', '--format=%b')).toMatch(/Hooked\s+Hooked/) };
  },
};

const ROWS = IS_SOAK ? { ...MORE, ...USUAL } : USUAL;

test.for(Object.keys(ROWS))(
  'a sandboxed agent commits, comes back and lands with %s',
  async (name, context) => {
    const box = sandbox({ files: FILES });
    const {
      repo = box.repo,
      sparse,
      work = '',
      state = ':',
      landed,
    } = (await ROWS[name](box, context)) ?? {};
    if (sparse) repo.git('sparse-checkout', 'set', 'src');
    const ctx = box.context({ cwd: repo.dir, paths: resolvePaths(box.env) });
    if (box.at(box.root).has('library'))
      writeFiles('/', { [ctx.paths.userConfig]: `sandbox: {readable: [${box.root}/library]}\n` });
    const { start, agentNamed, row } = sandboxedAgents(context, box, ctx);

    const sam = await start('sam');
    await sam.sh(
      `cp src/app.txt src/new.bin; git add src; git commit -qm Own; cp src/app.txt src/more.bin; ${work}`,
    );
    expect(await row('sam')).toMatchObject({ removed: 0, detail: expect.not.stringMatching(/git/) });
    expect(sam.git('status', '--porcelain', '-uall')).toBe('?? src/more.bin');
    const look = `git status --porcelain -uall; git rev-list HEAD; cat src/*.bin; ${state}`;
    const before = await sam.sh(look);
    expect(await killAgents(ctx, { names: ['sam'] })).toMatchObject([{ killed: true }]);
    expect(await undo(ctx, {})).toMatchObject({ problems: [] });
    expect(await agentNamed('sam').sh(look)).toBe(before);

    const { commits } = await checkpoint(ctx, { name: 'sam', message: 'Rest' });
    expect(commits.map(({ subject }) => subject)).toEqual(['Own', 'Rest']);
    expect(repo.read('src/new.bin') + repo.read('src/more.bin')).toMatch(/^one\s+one\s+$/);
    expect(await agentNamed('sam').sh('git status --porcelain -uall')).toBe('');
    repo.git('fsck', '--connectivity-only');
    landed?.(repo);
  },
);
