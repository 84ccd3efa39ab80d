import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';

/** The only files that may hand a command of the user's or of an agent's to a shell. */
const RUNS_GIVEN_COMMANDS = {
  'agents/launcher.sh': "an agent's setup, program, dev server and `muster run`, in a tmux window",
  'coder/tools/terminals.ts': "the built-in agent's terminal, whose commands stay open for input",
  'fleet/session/launch.ts': "`shellCommand` words a command for the launcher's job file, and runs nothing",
  'fleet/workspace/user-command.ts': 'every other setup, teardown, check, reviewer and `notify`',
  'ui/hand-over.ts': "the user's editor and pager, which need the terminal",
};

/** These files give a shell a constant script of muster's own, and pass all else as arguments. */
const RUNS_FIXED_SCRIPTS = [
  'base/sheltered.ts',
  'hosts/machines/kubernetes.ts',
  'hosts/machines/pod.ts',
  'sandbox/bubblewrap.ts',
  'worktree/move-branch.ts',
  'worktree/shift.ts',
  'worktree/trash.ts',
];

const USES_A_SHELL = [
  /(['"`/](ba|da|z)?sh['"`]|\b(shell|SHELL)),\s*\[?\s*['"`]-l?c['"`]/,
  /\b(ba|da|z)?sh -l?c ["'$]/,
  /\bshell: (true|['"`]\/)/,
  /\{[^{}]*(\bexec|\bexecSync|\bexecaCommand\w*|\$)\s*[,}][^;]*['"](node:child_process|execa)['"]/,
];

function usesAShell(code) {
  const withoutComments = code.replace(/^\s*(\/\/|\/\*|\*|#).*$/gm, '');
  return USES_A_SHELL.some((pattern) => pattern.test(withoutComments));
}

test('only the known files give a command to a shell', () => {
  const src = path.resolve(import.meta.dirname, '../../src');
  const found = fs
    .readdirSync(src, { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.(tsx?|js|sh)$/.test(file))
    .filter((file) => usesAShell(fs.readFileSync(path.join(src, file), 'utf8')));
  expect(found.sort()).toEqual([...Object.keys(RUNS_GIVEN_COMMANDS), ...RUNS_FIXED_SCRIPTS].sort());
});

test.each([
  "run(place, '/bin/sh', ['-c', command]);",
  "const argv = ['bash', '-lc', command];",
  "spawn(env.SHELL, ['-c', command]);",
  'execa(command, { shell: true });',
  "import { exec } from 'node:child_process';",
  "const { execaCommand } = await import('execa');",
  'sh -c "$command"',
])('this check would catch: %s', (code) => {
  expect(usesAShell(code)).toBe(true);
});
