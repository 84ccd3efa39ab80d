import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { copyInto, findCopies } from '../../src/worktree/copy.ts';
import { replaceInScript, replacePaths } from '../../src/worktree/repoint/text.ts';
import { sandbox } from '../support/sandbox.ts';
import { needs } from '../support/stubs.ts';

function scene(copied, folder = 'worktree') {
  const box = sandbox();
  const cwd = path.join(box.root, folder);
  fs.mkdirSync(cwd);
  const scratchDir = path.join(box.root, 'scratch');
  const worktree = { ...box.at(cwd), cwd, env: box.env, scratchDir, checkout: box.repo.dir, copied };
  function link(file, target) {
    fs.mkdirSync(path.dirname(path.resolve(box.repo.dir, file)), { recursive: true });
    fs.symlinkSync(target, path.resolve(box.repo.dir, file));
  }
  return { box, shop: box.repo.dir, worktree, link };
}

test('links into the checkout lead into the worktree, and links out of it lead where they did', async () => {
  const { box, shop, worktree, link } = scene(['node_modules', '.env']);
  box.repo.write({ '.gitignore': 'secrets/\n', 'packages/ui/index.js': '', 'secrets/dev.env': 'KEY=1\n' });
  link('../alias', shop);
  link('../global/ui', `${shop}/packages/ui`);
  link('.env', `${shop}/secrets/dev.env`);
  const links = {
    workspace: ['../packages/ui', '../packages/ui'],
    'a/b/absolute': [`${shop}/packages/ui`, '../../../packages/ui'],
    root: [shop, '..'],
    'not-built-yet': [`${box.root}/alias/dist/x`, '../dist/x'],
    'out-and-back': ['../../shop/packages/ui', '../packages/ui'],
    'npm-link': ['../../global/ui', '../packages/ui'],
    sibling: ['../../shop-lib', `${shop}-lib`],
    system: ['/bin/sh', '/bin/sh'],
  };
  for (const [name, [before]] of Object.entries(links)) link(`node_modules/${name}`, before);

  expect(await copyInto(worktree)).toEqual({ holdsPath: false });
  for (const [name, [before, after]] of Object.entries(links)) {
    expect(fs.readlinkSync(`${worktree.cwd}/node_modules/${name}`), name).toBe(after);
    expect(fs.readlinkSync(`${shop}/node_modules/${name}`)).toBe(before);
  }
  expect(fs.lstatSync(`${worktree.cwd}/.env`).isFile() && worktree.read('.env')).toBe('KEY=1\n');
});

test("what installers wrote is repointed, and the user's own files are not", async () => {
  const { box, shop, worktree, link } = scene(['.env', 'env', 'local', 'node_modules']);
  link('../alias', shop);
  const files = (root, alias) => ({
    'env/lib/site-packages/easy-install.pth': `${root}/src\n${shop}-lib\n/old${shop}\n${alias}\n`,
    'env/lib/site-packages/shop.egg-link': `${root}\n.`,
    'env/lib/site-packages/__editable___shop_finder.py': `MAPPING = {'shop': '${root}/shop'}\n`,
    'env/lib/site-packages/shop.dist-info/direct_url.json': `{"url": "file://${root}"}`,
    'node_modules/.bin/tool': `#!/bin/sh\nexport NODE_PATH="${root}/node_modules:${root}/x"\n`,
    'env/model.pth': `\0\n${shop}\n`,
    '.env': `DATA=${shop}/data\n`,
    'local/bin/backup': `cp -r ${shop}/data ~\n`,
  });
  box.repo.write(files(shop, `${box.root}/alias`));
  expect(await copyInto(worktree)).toEqual({ holdsPath: true });
  for (const [file, text] of Object.entries(files(worktree.cwd, worktree.cwd)))
    expect(worktree.read(file), file).toBe(text);
});

test("a real virtualenv runs the worktree's code, from a folder with a space in its name", async (context) => {
  const { box, shop, worktree } = scene(['.venv'], 'my worktree');
  execFileSync(needs(context, 'python3'), ['-m', 'venv', '--without-pip', `${shop}/.venv`]);
  const [python] = fs.readdirSync(`${shop}/.venv/lib`);
  box.repo.write({
    'src/shop.py': 'WHOSE = "mine"\n',
    [`.venv/lib/${python}/site-packages/__editable__.shop.pth`]: `${shop}/src\n`,
    '.venv/bin/whose': `#!${shop}/.venv/bin/python\nimport shop\nprint(shop.WHOSE)\n`,
  });
  fs.chmodSync(`${shop}/.venv/bin/whose`, 0o555);
  worktree.write({ 'src/shop.py': 'WHOSE = "theirs"\n' });
  await copyInto(worktree);
  const said = (cwd) => execFileSync('sh', ['-c', '. .venv/bin/activate && whose'], { cwd, env: box.env });
  expect([`${said(shop)}`, `${said(worktree.cwd)}`]).toEqual(['mine\n', 'theirs\n']);
});

test('a copy that can not be repointed is refused, and nothing of it is left', async () => {
  const { box, shop, worktree, link } = scene([], 'it$s');
  link('.venv', '../shared');
  link('plain-venv', '../plain');
  box.repo.write({
    '../shared/pyvenv.cfg': '',
    '../shared/lib/shop.pth': `${shop}/src\n`,
    '../plain/pyvenv.cfg': '',
    '../plain/bin/tool': `#!${shop}/plain-venv/bin/python\n`,
    'build/CMakeCache.txt': `CMAKE_HOME_DIRECTORY:INTERNAL=${shop}\n`,
    'node_modules/addon/CMakeCache.txt': `CMAKE_HOME_DIRECTORY:INTERNAL=${shop}/node_modules/addon\n`,
    'env/shop.pth': `${shop}\n`,
  });
  const copy = (...copied) => copyInto({ ...worktree, copied });
  await expect(copy('.venv')).rejects.toThrow('whose lib/shop.pth leads there');
  await expect(copy('build')).rejects.toThrow('it is a CMake build');
  await expect(copy('env')).rejects.toThrow("has a character that can't go into env/shop.pth");
  await copy('node_modules', 'plain-venv');
  expect([fs.readdirSync(worktree.cwd), fs.readdirSync(worktree.scratchDir)]).toEqual([
    ['node_modules', 'plain-venv'],
    [],
  ]);
});

test('a virtualenv is copied with the metadata that its editable installs keep beside their sources', async () => {
  const { box, shop } = scene([]);
  box.repo.write({
    '.gitignore': '.venv/\n*.egg-info/\n',
    '.venv/lib/python3.9/site-packages/shop.egg-link': `${shop}/src\n..`,
    'src/shop.egg-info/PKG-INFO': '',
    'other.egg-info/PKG-INFO': '',
  });
  expect(await findCopies(box.context(), ['.venv'], box.context().warn)).toEqual([
    '.venv',
    'src/shop.egg-info',
  ]);
});

test('a path that needed no quotes gets them', () => {
  const script = 'export VIRTUAL_ENV=/shop/.venv\nPATH="/bin /shop/bin"\n';
  expect(replaceInScript(script, { from: ['/shop'], to: '/a b' })).toBe(
    'export VIRTUAL_ENV="/a b"/.venv\nPATH="/bin /a b/bin"\n',
  );
});

test('exactly the paths inside the checkout move, whatever the folders are called', () => {
  const name = fc.constantFrom('a', 'ab', 'a.b', 'a+', 'é', '$&');
  const folder = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => `/${names.join('/')}`);
  fc.assert(
    fc.property(folder, folder, fc.array(folder), (from, to, lines) => {
      const moved = lines.map((line) =>
        `${line}/`.startsWith(`${from}/`) ? to + line.slice(from.length) : line,
      );
      expect(replacePaths(lines.join('\n'), { from: [from], to })).toBe(moved.join('\n'));
    }),
  );
});
