import path from 'node:path';
import { expect, test } from 'vitest';
import { CLI, sandbox } from '../support/sandbox.ts';

/** Runs the built command in a terminal, and gives its exit code and what it left on the screen. */
async function inTerminal(box, args) {
  const script = '"$@"; echo "exit $?"; exec sleep 600';
  const session = ['new-session', '-d', '-P', '-x', '200', '-c', box.repo.dir];
  const pane = box.tmux(...session, '/bin/sh', '-c', script, 'sh', process.execPath, CLI, ...args);
  const screen = () => box.tmux('capture-pane', '-p', '-J', '-t', pane);
  await expect.poll(screen, { timeout: 30_000 }).toMatch(/^exit \d+/m);
  return screen();
}

test('inside a worktree, commands default to its agent, and a misspelt name is still refused', async () => {
  const box = sandbox({ files: { 'src/a.js': 'a\n' } });
  const sarah = await box.start('sarah', { agents: 'echoer' });
  await box.start('john');
  sarah.write({ 'src/a.js': 'b\n', 'c.md': 'c\n' });
  const here = { cwd: path.join(sarah.dir, 'src') };

  expect((await box.json(['diff', '--', 'a.js'], here)).files).toMatchObject([{ path: 'src/a.js' }]);
  expect(await box.json(['send', 'add a test'], here)).toMatchObject({ name: 'sarah' });
  expect((await box.muster(['send', 'jhon', 'stop'], here)).stderr).toContain('did you mean john?');
  expect(await box.json(['checkpoint', '--only', 'a.js'], here)).toMatchObject({
    into: 'main',
    files: ['src/a.js'],
  });
  expect(await box.json(['resume'], here)).toMatchObject([{ name: 'sarah' }]);
  expect(await box.muster(['kill'])).toMatchObject({ exitCode: 2 });
  expect(await box.json(['kill'], here)).toMatchObject([{ name: 'sarah', killed: true }]);
});

test("shell has the agent's variables but not the mark that kill ends, and diff uses git's pager", async () => {
  const box = sandbox({ config: 'ports: [db]\n' });
  const sarah = await box.start('sarah');
  const input = 'echo "$MUSTER_AGENT $PORT_DB [$MUSTER_AGENT_ID] $(pwd)"; exit 7';
  expect(await box.muster(['shell', 'sarah'], { input })).toMatchObject({
    stdout: `sarah ${sarah.ports.db} [] ${sarah.dir}`,
    exitCode: 7,
  });
  expect((await box.muster(['open', 'sarah', '--editor', 'echo'])).stdout).toBe(sarah.dir);

  sarah.write({ 'a.txt': 'new\n' });
  box.repo.git('config', 'core.pager', 'sed "s/^/$LESS /"');
  expect(await inTerminal(box, ['diff', 'sarah'])).toContain('FRX +new');
});

test('with no text, prompt takes the task from the editor, and --no-prompt gives none', async () => {
  const box = sandbox({ env: { GIT_EDITOR: 'edit', VISUAL: 'edit' } });
  box.program('edit', ':');
  expect(await inTerminal(box, ['prompt', '--agents', 'idle'])).toContain('nothing was started');
  box.program('edit', 'printf "# Login\\n\\nFix it.\\n" | cat - "$1" > "$1.new"; mv "$1.new" "$1"');
  expect(await inTerminal(box, ['prompt', '--agents', 'idle'])).toContain('exit 0');
  await box.json(['prompt', '--agents', 'idle', '--no-prompt']);
  expect((await box.json(['ls'])).map(({ prompt }) => prompt).sort()).toEqual(['', '# Login\n\nFix it.']);
});
