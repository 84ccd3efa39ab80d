import path from 'node:path';
import { expect, test } from 'vitest';
import { diffAgent } from '../../../src/fleet/changes/diff.ts';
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
  await expect(shown(['../x'])).rejects.toThrow('not a path in the repository');
  await expect(shown([], box.repo.dir, '.')).rejects.toThrow("this is no agent's");
});
