import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { listIfExists } from '../../src/base/files.ts';
import { findFolderEditor, openFolder, withEditedText } from '../../src/ui/editor.ts';
import { sandbox } from '../support/sandbox.ts';

function writing(script, { editor = 'write' } = {}) {
  const box = sandbox({ env: { EDITOR: editor } });
  box.program(editor, script);
  const edit = (more) =>
    withEditedText(box.context(), { name: 'a.md', help: ['Write.'], use: async (text) => text, ...more });
  const kept = () => fs.readFileSync(/kept in (\S+)$/.exec(box.warnings[0])[1], 'utf8');
  return { box, edit, kept };
}

test("only muster's guidance is left out, wherever the user typed and however the file was saved", async () => {
  const { box, edit } = writing(
    `{ printf '\\357\\273\\277# Title\\n'; cat "$1"; echo '#17 too'; } | awk '{ printf "%s\\r\\n", $0 }' > "$1.new"; mv "$1.new" "$1"`,
  );
  expect(await edit({ initial: 'first' })).toBe('# Title\nfirst\n\n#17 too');
  expect(listIfExists(box.paths.drafts)).toEqual([]);
});

test.each([
  ['its use throws', '', { use: () => Promise.reject(new Error('no')) }],
  ['its use fails in part', '', { wasUsed: () => false }],
  ['the editor fails', 'exit 3', {}],
])('what was typed is kept when %s', async (_, ending, more) => {
  const { edit, kept } = writing(`echo 'a long text' >> "$1"; ${ending}`);
  await edit(more).catch(() => {});
  expect(kept()).toBe('a long text\n');
});

test('an editor with its own window is made to wait for a text, and not for a folder', async () => {
  const { box, edit } = writing('for last; do :; done; echo "$1" > "$last"', { editor: 'code' });
  expect(await edit()).toBe('--wait');
  expect(await findFolderEditor(box.context(), '"/My Apps/code" -n --wait')).toEqual({
    command: '"/My Apps/code" -n',
    isWindowed: true,
  });
});

test("a folder's name reaches the editor as text, and a missing editor is named", async () => {
  const { box } = writing('printf %s "$1" > "$HOME/opened"');
  const place = { cwd: path.join(box.root, 'a $(b) c'), env: box.env };
  fs.mkdirSync(place.cwd);
  await openFolder(place, await findFolderEditor(place));
  expect(box.at(box.home).read('opened')).toBe(place.cwd);
  await expect(openFolder(place, await findFolderEditor(place, 'absent 2>/dev/null'))).rejects.toThrow(
    'is not installed',
  );
});
