import { expect, test } from 'vitest';
import { claude } from '../../../src/agents/programs/claude/claude.ts';
import { codex } from '../../../src/agents/programs/codex/codex.ts';
import { proposalForFile } from '../../../src/agents/proposal.ts';
import { parseRows } from '../../../src/base/text/patch.ts';
import { toRequestedChange } from '../../../src/fleet/messages/requested-change.ts';
import { sandbox } from '../../support/sandbox.ts';

const edit = (old_string, new_string) => ({ old_string, new_string });
const asked = (payload, at = 5000) => ({
  name: 'PermissionRequest',
  at,
  payload: { cwd: '/shop', ...payload },
});
const dialog = { action: { type: 'write', paths: ['/shop/a'] }, since: 5000 };

test("a write or an edit becomes a patch of the file as it is, or nothing where that can't be certain", () => {
  const { repo } = sandbox({ files: { a: 'one\ntwo\n', dos: 'one\r\ntwo\r\n', 'folder/b': '' } });
  const patchOf = (file, input) => toRequestedChange(proposalForFile(file, input), repo.dir)?.patch;
  expect(patchOf('new', { content: 'x\n' })).toBe('@@ -0,0 +1,1 @@\n+x');
  expect(patchOf('new', edit('', 'x\n'))).toBe('@@ -0,0 +1,1 @@\n+x');
  expect(patchOf('a', { content: 'one\n' })).toBe('@@ -1,2 +1,1 @@\n one\n-two');
  expect(patchOf('a', edit('two', '$& 2'))).toBe('@@ -1,2 +1,2 @@\n one\n-two\n+$& 2');
  expect(patchOf('dos', { edits: [edit('one\ntwo', 'x'), edit('x', 'y')] })).toBe(
    '@@ -1,2 +1,1 @@\n-one\n-two\n+y',
  );
  expect(patchOf('a', edit('three', 'x'))).toBeUndefined();
  expect(patchOf('folder', { content: 'x' })).toBeUndefined();
  expect(toRequestedChange({ file: 'big', content: 'line\n'.repeat(50_000) }, repo.dir).note).toContain(
    'cut',
  );
});

test("Claude Code's change is that of the open request, and unknown if two could be", () => {
  const writing = (content, at) => asked({ tool_name: 'Write', tool_input: { file_path: 'a', content } }, at);
  const proposalOf = (...events) => claude.proposal({ events }, dialog);
  expect(proposalOf(writing('answered', 1000), writing('open'))).toEqual({
    file: '/shop/a',
    content: 'open',
  });
  expect(proposalOf(writing('one'), writing('other'))).toBeUndefined();
});

test("Codex's change is its latest patch, and unknown if a sub-agent has another for that file", () => {
  const patch = (line) => `*** Begin Patch\n*** Update File: a\n@@\n-old\n+${line}\n*** End Patch`;
  const patching = (line, agent_id) =>
    asked({ turn_id: 't', agent_id, tool_name: 'apply_patch', tool_input: { command: patch(line) } });
  const proposalOf = (...events) => codex.proposal({ events }, dialog);
  expect(proposalOf(patching('answered'), patching('open'))).toEqual({ patch: patch('open') });
  expect(proposalOf(patching('one'), patching('other', 'sub'))).toBeUndefined();
  expect(
    parseRows(patch('new'))
      .map(({ kind }) => kind)
      .join(),
  ).toBe('header,header,hunk,removed,added,header');
});
