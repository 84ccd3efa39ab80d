import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { findConflicts } from '../../../src/fleet/conflicts/conflicts.ts';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { sandbox } from '../../support/sandbox.ts';

test('a huge untracked file adds no lines, and still counts as work', async () => {
  const box = sandbox();
  const ann = await box.start('ann');
  (await box.start('bob')).write({ 'huge.log': 'small\n' });
  ann.write({ 'huge.log': '', 'notes.txt': 'a\nb\n' });
  fs.truncateSync(path.join(ann.dir, 'huge.log'), 17 * 1024 * 1024);
  expect(await listAgents(box.context(), {})).toMatchObject([{ added: 2 }, { added: 1 }]);
  expect((await findConflicts(box.context(), {})).conflicts).toMatchObject([{ files: ['huge.log'] }]);
});

test('an edit of the same size, made at once, is never missed', async () => {
  const box = sandbox({ files: { 'a.txt': 'aaa\n' } });
  const ann = await box.start('ann');
  for (const [text, added] of [
    ['bbb\n', 1],
    ['b\nb\n', 2],
    ['aaa\n', 0],
    ['\n\n\n\n', 4],
  ]) {
    ann.write({ 'a.txt': text });
    expect(await listAgents(box.context(), {})).toMatchObject([{ added }]);
  }
});
