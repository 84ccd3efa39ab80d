import fs from 'node:fs';
import { Command } from 'commander';
import { describe, expect, test } from 'vitest';
import { COMMANDS } from '../../src/commands/registry.ts';
import { expectedAt } from '../../src/commands/suggest.ts';
import { CLI, sandbox } from '../support/sandbox.ts';
import { needs } from '../support/stubs.ts';

async function suggestions(box, words, options = {}) {
  const { stdout } = await box.muster(['completion', 'zsh', '--suggest', '--', ...words], options);
  return stdout.split('\n').flatMap((line) => line.split('\t')[0] || []);
}

test('commands and flags come from the definitions, without hidden ones', async () => {
  const box = sandbox();
  expect(await suggestions(box, [''])).toEqual([...COMMANDS.map(({ name }) => name), 'help']);
  expect(await suggestions(box, ['help', 'ki'])).toEqual(['kill']);
  expect(await suggestions(box, ['--v'])).toEqual(['--version']);
  expect(await suggestions(box, ['l', '--'])).toEqual(expect.arrayContaining(['--watch', '--help']));
  expect(await suggestions(box, ['ls', '--conf'])).toEqual([]);
  expect(await suggestions(box, ['completion', ''])).toEqual(['bash', 'zsh', 'fish']);
  expect(await suggestions(box, ['nonsense', ''])).toEqual([]);
});

test("agent names are this repository's, offered only where one belongs", async () => {
  const box = sandbox();
  await box.start('sarah');
  await box.start('john');
  await box.start('zoe', {}, { cwd: box.newRepository('other').dir });

  expect(await suggestions(box, ['kill', ''])).toEqual(['sarah', 'john', 'all']);
  expect(await suggestions(box, ['kill', 'sarah', ''])).toEqual(['john']);
  expect(await suggestions(box, ['checkpoint', '--into', 'main', 's'])).toEqual(['sarah']);
  expect(await suggestions(box, ['send', 'sarah', ''])).toEqual([]);
  expect(await suggestions(box, ['prompt', '--name', ''])).toEqual([]);
  expect(await suggestions(box, ['path', 'z'], { cwd: box.home })).toEqual(['zoe']);
});

test('a command that is new, or nested, needs no edit', () => {
  const command = new Command('queue');
  command.command('drop').argument('<names...>').option('--from <path>');
  expect(expectedAt(command, [], '').words.map(({ word }) => word)).toContain('drop');
  expect(expectedAt(command, ['drop', 'one'], '')).toMatchObject({ agents: true });
  expect(expectedAt(command, ['drop', '--from'], '')).toMatchObject({ files: true });
});

test.each([[['powershell']], [['bash', 'zsh']], [[]]])('completion %j is bad usage', async (args) => {
  expect(await sandbox().muster(['completion', ...args])).toMatchObject({ exitCode: 2, stdout: '' });
});

const SHELLS = {
  bash: { argv: ['bash', '--norc'], load: 'eval "$(muster completion bash)"' },
  zsh: { argv: ['zsh', '-f'], load: 'autoload compinit; compinit -u -D; eval "$(muster completion zsh)"' },
  fish: { argv: ['fish', '--no-config'], load: 'muster completion fish | source' },
};

describe.for(Object.keys(SHELLS))('in %s', (shell) => {
  /** Opens the shell in a terminal. Gives a function that types a line, Tab and Enter, and returns the argv. */
  async function open(box, context) {
    const { argv, load } = SHELLS[shell];
    needs(context, shell);

    const record = `${box.root}/argv`;
    box.program(
      'muster',
      `[ "$1" = completion ] && exec node '${CLI}' "$@"\nprintf '%s\\n' "$@" >'${record}.new'; mv '${record}.new' '${record}'`,
    );
    box.tmux('new-session', '-d', '-s', 'shell', '-x', '200', '-c', box.repo.dir, ...argv);
    async function enter(line, ...keys) {
      fs.rmSync(record, { force: true });
      box.tmux('send-keys', '-t', '=shell:', '-l', line);
      box.tmux('send-keys', '-t', '=shell:', ...keys, 'Enter');
      await expect.poll(() => fs.existsSync(record)).toBe(true);
      return fs.readFileSync(record, 'utf8').trimEnd().split('\n');
    }
    await enter(`${load}; muster loaded`);
    return (line) => enter(line, 'Tab');
  }

  test('Tab completes commands, flags, names and files', async (context) => {
    const box = sandbox();
    const complete = await open(box, context);
    await box.start('sarah');
    expect(await complete('muster checkp')).toEqual(['checkpoint']);
    expect(await complete('muster checkpoint --squ')).toEqual(['checkpoint', '--squash']);
    expect(await complete('muster attach ')).toEqual(['attach', 'sarah']);
    expect(await complete('muster run --agent=sa')).toEqual(['run', '--agent=sarah']);
    expect(await complete('muster prompt --file READ')).toEqual(['prompt', '--file', 'README.md']);
    expect(await complete('muster prompt --file=READ')).toEqual(['prompt', '--file=README.md']);
  });

  test('a name stays text', async (context) => {
    const box = sandbox();
    const complete = await open(box, context);
    const { session } = await box.start('sarah');
    // --name allows none of this, but state.json can be edited.
    const name = 'x$(touch ran) `touch ran`;*:y';
    const state = box.state();
    state.agents[session].name = name;
    fs.writeFileSync(box.paths.state, JSON.stringify(state));

    expect(await complete('muster attach x')).toEqual(['attach', name]);
    expect(box.repo.has('ran')).toBe(false);
  });
});
