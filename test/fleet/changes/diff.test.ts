import path from 'node:path';
import { expect, test } from 'vitest';
import { diffAgent } from '../../../src/fleet/changes/diff.ts';
import { useGitCrypt } from '../../support/layouts.ts';
import { sandbox } from '../../support/sandbox.ts';

test('paths narrow a diff, and mean what they would to git where the caller stands', async () => {
  const box = sandbox({ files: { 'src/a.js': 'a\n' } });
  const sarah = await box.start('sarah');
  sarah.write({ 'src/a.js': 'b\n', 'src/b.md': 'b\n', 'c.md': 'c\n', '--stat': 'd\n' });
  const shown = async (paths, cwd = box.repo.dir, name = 'sarah') =>
    (await diffAgent(box.context({ cwd }), { name, paths, stat: true })).files.map((file) => file.path);

  expect(await shown(['src/', ':!*.md', '--stat'])).toEqual(['--stat', 'src/a.js']);
  expect(await shown(['*.md'], path.join(sarah.dir, 'src'), '.')).toEqual(['src/b.md']);
  expect(await shown(['../c.md', path.join(sarah.dir, 'src/a.js')], path.join(box.repo.dir, 'src'))).toEqual([
    'c.md',
    'src/a.js',
  ]);
  expect(await shown([':(glob)*.md', ':(top,icase)SRC/A.JS'])).toEqual(['c.md', 'src/a.js']);
  expect(await shown([':/!*.md', ':(exclude,top)src'], path.join(box.repo.dir, 'src'))).toEqual(['--stat']);
  await expect(shown([':(globe)*.md'])).rejects.toThrow('globe');
  await expect(shown(['../x'])).rejects.toThrow('not a path in the repository');
  await expect(shown([], box.repo.dir, '.')).rejects.toThrow("this is no agent's");
});

test('a person is shown what git-crypt encrypts, and a model is not', async (context) => {
  const box = sandbox();
  useGitCrypt(box, context);
  (await box.start('sarah')).write({ 'old.bin': 'one\ntwo\n', 'z.txt': 'z\n' });
  const diff = await diffAgent(box.context(), { name: 'sarah' }, { decrypts: true });
  expect(diff).toMatchObject({ added: 3, removed: 1, files: [{ path: 'old.bin', binary: false }, {}] });
  expect(diff.patch).toMatch(/^\+z\n[\s\S]*^-old\n\+one\n\+two\n$/m);
  expect(diff.patch).not.toContain('Binary');
  expect((await diffAgent(box.context(), { name: 'sarah' })).patch).not.toContain('+one');
});
