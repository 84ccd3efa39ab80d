import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { system } from '../../src/base/system/index.ts';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { copyInto, findCopies } from '../../src/worktree/copy.ts';
import { sandbox } from '../support/sandbox.ts';
import { written } from '../support/stubs.ts';

function project(config) {
  const files = { '.gitignore': '.env*\nnode_modules/\n*.log\nsecrets/\n', 'apps/web/app.js': '' };
  const box = sandbox({ files, config });
  box.repo.write({
    '.env': 'root\n',
    'apps/web/.env.local': 'web\n',
    'apps/web/node_modules/b/index.js': '',
    'node_modules/a/.env': '',
    'node_modules/a/index.js': '',
    'logs/a.log': '',
    'logs/b.log': '',
    'secrets/my key.pem': '',
    'secrets/other.pem': '',
    'notes.txt': '',
  });
  return box;
}

test('finds the ignored paths that patterns name, as .gitignore would read them', async () => {
  const box = project();
  const find = (...patterns) => findCopies(box.context(), patterns, box.context().warn);
  expect(await find('.env*')).toEqual(['.env', 'apps/web/.env.local']);
  expect(await find('node_modules')).toEqual(['apps/web/node_modules', 'node_modules']);
  expect(await find('./node_modules/')).toEqual(['node_modules']);
  expect(await find('node_modules/a/.env')).toEqual(['node_modules/a/.env']);
  expect(await find('*.log', '!b.log')).toEqual(['logs/a.log']);
  expect(await find('secrets/my key.pem')).toEqual(['secrets/my key.pem']);
  expect(await find('absent', 'app.js')).toEqual([]);
  expect(box.warnings).toEqual([]);
  expect(await find('notes.txt')).toEqual([]);
  expect(box.warnings).toEqual(["Not copied, because git doesn't ignore it: notes.txt."]);
  box.repo.write({ '.worktreeinclude': '\uFEFF.env \r\n\r\n# logs\r\n  a.log' });
  expect(await find('.env.local')).toEqual(['.env', 'apps/web/.env.local', 'logs/a.log']);
});

test('copies are there before setup runs, and never land, even once they are not ignored', async () => {
  const box = project(
    'copy: [.env, node_modules]\nsetup: cat .env apps/web/.env.local > $SANDBOX/t/seen && touch $SANDBOX/done\n',
  );
  box.repo.write({ '.worktreeinclude': 'apps/web/.env.local\n' });
  const sarah = await box.start('sarah');
  await written(path.join(box.root, 'done'));
  expect(await written(path.join(box.root, 't/seen'))).toBe('root\nweb\n');
  expect(sarah.has('node_modules/a/index.js')).toBe(true);

  sarah.write({ '.gitignore': '', '.env': 'changed\n', 'x.txt': 'x\n' });
  expect((await checkpoint(box.context(), { name: 'sarah' })).files).toEqual(['.gitignore', 'x.txt']);
  expect(box.repo.read('.env')).toBe('root\n');
  sarah.commit({ '.env': 'forced\n' });
  await expect(checkpoint(box.context(), { name: 'sarah' })).rejects.toThrow('sarah added .env to git');
});

function emptyWorktree(box, copied) {
  const [cwd, scratchDir] = [path.join(box.root, 'worktree'), path.join(box.root, 'scratch')];
  fs.mkdirSync(cwd);
  return { ...box.at(cwd), cwd, env: box.env, scratchDir, checkout: box.repo.dir, copied };
}

test('a link out of the checkout still leads to its file, and none is written through', async () => {
  const box = project();
  const worktree = emptyWorktree(box, ['apps/.env.shared', 'logs/a.log', 'secrets/my key.pem']);
  box.at(box.root).write({ 'shop-secrets/env': 'shared\n', 'worktree/secrets': 'a file\n' });
  fs.symlinkSync('../../shop-secrets/env', path.join(box.repo.dir, 'apps/.env.shared'));
  fs.symlinkSync(box.home, path.join(worktree.cwd, 'logs'));
  await copyInto(worktree);
  expect(fs.readlinkSync(path.join(worktree.cwd, 'apps/.env.shared'))).toBe(`${box.root}/shop-secrets/env`);
  expect([worktree.has('logs/a.log'), worktree.read('secrets')]).toEqual([false, 'a file\n']);
});

test('a copy that broke off is made afresh', async () => {
  const box = project();
  const worktree = emptyWorktree(box, ['node_modules']);
  const failing = box.program('failing', 'mkdir "$2"; exit 1');
  const commands = vi.spyOn(system, 'copyCommands', 'get').mockReturnValue([[failing]]);
  await expect(copyInto(worktree)).rejects.toThrow("Couldn't copy node_modules");
  commands.mockRestore();
  await copyInto(worktree);
  expect(worktree.has('node_modules/a/index.js')).toBe(true);
});
