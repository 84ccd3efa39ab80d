import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { shellWord } from '../../src/base/text/words.ts';
import { gate } from '../../src/coder/gate.ts';
import { webSearch } from '../../src/coder/tools/web-search.ts';
import { decide } from '../../src/permissions/decide.ts';

const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'muster-')));
const worktree = path.join(home, 'work');
for (const folder of ['shop', 'work/src/deep', 'work/.venv/bin'])
  fs.mkdirSync(path.join(home, folder), { recursive: true });
for (const file of ['.git', 'package.json', 'src/a.ts']) fs.writeFileSync(path.join(worktree, file), '');
fs.symlinkSync(home, path.join(worktree, 'out'));
fs.symlinkSync('src/deep', path.join(worktree, 'shortcut'));
fs.symlinkSync('/usr/bin/python3', path.join(worktree, '.venv/bin/python'));
afterAll(() => fs.rmSync(home, { recursive: true }));

const judge = (action, rules = {}, strict = false) =>
  decide(action, { worktree, home, rules, strict, repository: [] });
const shell = (command, ...rest) => judge({ type: 'shell', command }, ...rest);

const corpus = (name) =>
  fs
    .readFileSync(path.join(import.meta.dirname, `${name}-commands.txt`), 'utf8')
    .split('\n')
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) =>
      line
        .replaceAll('⏎', '\n')
        .replace(/\bWORKTREE\b/g, worktree)
        .replaceAll('HOMEDIR', home),
    );

const ordinary = corpus('ordinary');
const outside = corpus('outside');

test('ordinary work in the worktree is approved', () => {
  const decisions = ordinary.map((command) => ({ command, ...shell(command) }));
  expect(decisions.filter(({ verdict }) => verdict !== 'allow')).toEqual([]);
});

test('what reaches outside is left to the user, also under a rule that allows everything', () => {
  expect(outside.filter((command) => shell(command).verdict !== 'ask')).toEqual([]);
  expect(outside.filter((command) => shell(command, { allow: ['*'] }).verdict !== 'ask')).toEqual([]);
});

test('wrapping a command changes neither answer', () => {
  const wrappers = [
    (inner) => `true && {\n${inner}\n}`,
    (inner) => `(\n${inner}\n) 2>&1 | cat`,
    (inner) => `if true; then\n${inner}\nfi`,
    (inner) => `echo "$(\n${inner}\n)" >/dev/null`,
    (inner) => `bash -lc ${shellWord(inner)}`,
    (inner) => `timeout 5 env A=b sh -c ${shellWord(inner)}`,
  ];
  const commands = fc.oneof(
    fc.record({ command: fc.constantFrom(...ordinary), verdict: fc.constant('allow') }),
    fc.record({ command: fc.constantFrom(...outside), verdict: fc.constant('ask') }),
  );
  const layers = fc.array(fc.constantFrom(...wrappers), { minLength: 1, maxLength: 2 });
  fc.assert(
    fc.property(commands, layers, ({ command, verdict }, wraps) => {
      expect(shell(wraps.reduce((inner, wrap) => wrap(inner), command))).toMatchObject({ verdict });
    }),
    { numRuns: 300 },
  );
});

test('a path is approved exactly when the system finds it in the worktree', () => {
  const steps = fc.array(fc.constantFrom('..', '.', 'src', 'deep', 'out', 'work', 'shop', 'shortcut'), {
    minLength: 1,
    maxLength: 5,
  });
  const uses = fc.constantFrom(
    'ls @',
    'tool --dir=@',
    'git -C @ status',
    'D=@; du "$D"',
    'echo @ | xargs ls',
  );
  const existing = steps.map((some) => some.join('/')).filter((word) => fs.existsSync(`${worktree}/${word}`));
  fc.assert(
    fc.property(existing, uses, (word, use) => {
      const isInside = `${fs.realpathSync.native(`${worktree}/${word}`)}/`.startsWith(`${worktree}/`);
      expect(shell(use.replace('@', word)).verdict).toBe(isInside ? 'allow' : 'ask');
    }),
    { numRuns: 300 },
  );
});

test.each([
  ['read:~/shop', 'cat ../shop/a && cd ../shop && ls', 'allow'],
  ['read:~/shop', 'rm ../shop/a', 'ask'],
  ['read:~/shop', 'git -C ../shop restore .', 'ask'],
  ['read:~/shop', 'cd ../shop && make clean', 'ask'],
  ['write:~/scratch/', 'npm test > ~/scratch/log; tail ~/scratch/log', 'allow'],
  ['write:~/scratch/', 'cp ~/scratch/../.netrc .', 'ask'],
  ['cat', 'cat /etc/hosts', 'ask'],
  ['cat /etc/hosts', 'cat /etc/hosts', 'allow'],
  ['cat /etc/hosts', 'cat /etc/hosts /etc/passwd', 'ask'],
  ['cat /usr/share/*', 'cat /usr/share/../../etc/passwd', 'ask'],
  ['git', 'git fetch', 'ask'],
  ['git fetch', 'git fetch origin', 'allow'],
  ['git stash', 'git stash && npm test; git stash pop', 'allow'],
  ['git stash', 'git stash clear', 'ask'],
  ['git -C ../shop status', 'git -C ../shop status', 'allow'],
  ['node', 'node -e "os.homedir()"', 'ask'],
  ['node -e', 'node -e "os.homedir()"', 'allow'],
  ['node -e', `node -e "fs.rmSync('../shop')"`, 'ask'],
  ['python3 -', 'python3 - <<< "import subprocess"', 'allow'],
  ['npm', 'npm install -g x', 'ask'],
  ['docker compose', 'timeout 60 docker compose up', 'allow'],
  ['tmux', 'tmux ls', 'allow'],
  ['muster', 'muster ls', 'allow'],
  ['muster', 'muster trust', 'ask'],
  ['muster', 'MUSTER_TRUST=1 muster checkpoint', 'ask'],
])('with %j allowed, %j: %s', (rule, command, verdict) => {
  expect(shell(command, { allow: [rule] }).verdict).toBe(verdict);
});

test('a rule against reading a file covers the commands that name it', () => {
  const commands = [
    'cat .env',
    'wc < .env',
    'node --env-file=.env x',
    'git ls-files | xargs cat',
    'grep .env a',
  ];
  expect(commands.map((command) => shell(command, { deny: ['read:.env'] }).verdict)).toEqual([
    'deny',
    'deny',
    'deny',
    'ask',
    'allow',
  ]);
});

test('strictly, a rule for a command also covers its input and the program that it starts', () => {
  const rules = { allow: ['npx tsc', 'wc'] };
  expect(['npx tsc -b', 'wc < src/a.ts'].map((command) => shell(command, rules, true).verdict)).toEqual([
    'allow',
    'allow',
  ]);
});

test("another program's reads outside, and its tools whose arguments aren't seen, need a rule", () => {
  const actions = [
    { type: 'read', paths: ['../shop/.env'] },
    { type: 'tool', name: 'Grep' },
    { type: 'tool', name: 'mcp__files__write' },
  ];
  const allow = ['read:~/shop', 'tool:Grep', 'tool:mcp__files__*'];
  expect(actions.map((action) => judge(action).verdict)).toEqual(['ask', 'ask', 'ask']);
  expect(actions.map((action) => judge(action, { allow }).verdict)).toEqual(['allow', 'allow', 'allow']);
});

test('the built-in agent asks each time at full autonomy too, but not for its own tools and skills', () => {
  const gated = (action) =>
    gate(action, { worktree, home, rules: {}, autonomy: 'full', grants: new Set(['git']) });
  expect(gated({ type: 'shell', command: 'git -C ../shop restore .' })).toEqual({
    verdict: 'ask',
    reason: `git names ${home}/shop, outside the worktree`,
    categories: [],
  });
  expect(gated({ type: 'tool', name: 'start_workers' }).verdict).toBe('allow');
  expect(gated({ type: 'read', paths: [`${home}/.agents/skills/a/b.md`] }).verdict).toBe('allow');
});

test("the built-in agent's web search needs no grant, and a rule can stop it", async () => {
  const { action } = await webSearch.prepare({ query: 'tea' }, {});
  const verdicts = [{}, { ask: ['tool:web_search'] }, { deny: ['tool:web_*'] }].map(
    (rules) => gate(action, { worktree, home, rules, autonomy: 'ask', grants: new Set() }).verdict,
  );
  expect(verdicts).toEqual(['allow', 'ask', 'deny']);
});

test('in one folder of a checkout, git may not discard the changes in the others', () => {
  const policy = { worktree: path.join(worktree, 'src'), home, rules: {}, strict: false, repository: [] };
  const commands = ['git reset --hard', 'git restore :/', 'git restore .', 'git clean -f'];
  expect(commands.map((command) => decide({ type: 'shell', command }, policy).verdict)).toEqual([
    'ask',
    'ask',
    'allow',
    'allow',
  ]);
});

test('a command that would take without end to follow is left to the user', () => {
  const doubling = `A=ab; ${'A=$A$A; '.repeat(60)}cat $A`;
  const loops = `${'while a; do cd x; '.repeat(40)}${'done; '.repeat(40)}`;
  const recursion = 'f() { f; f; f; f; f; f; f; f; }; f';
  for (const command of [doubling, loops, recursion]) expect(shell(command).verdict).toBe('ask');
});
