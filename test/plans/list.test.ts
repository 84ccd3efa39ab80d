import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MusterError } from '../../src/base/error.ts';
import { planOf } from '../support/plans.ts';
import { sandbox } from '../support/sandbox.ts';

const prompts = (text, file = 'todo') => planOf(text, { file }).tasks.map(({ prompt }) => prompt);

const sentence = fc.stringMatching(/^Fix [a-z$`'";]{1,9}( [a-z]{1,5}){0,3}$/);

test('a list reads alike however it is saved', () => {
  const style = fc.record({
    bullet: fc.constantFrom('- ', '* ', '+   ', '• ', '1. ', '12) ', '(a) ', 'iv. ', '-\t', '-\u00a0', ''),
    top: fc.constantFrom(
      '',
      '# Tasks\n',
      'Tasks\n===\n',
      'Sprint 4\n\n',
      '---\na: b\n---\n',
      '<!--\n- no\n-->\n',
    ),
    gap: fc.constantFrom('\n', '  \n\n', '\n\n## More\n', '\n\n---\n', ' <!-- note -->\n'),
    indent: fc.constantFrom('  ', '    ', '\t'),
    end: fc.constantFrom('\n', '\r\n', '\r'),
  });
  const items = fc.array(
    fc.record({ head: sentence, more: fc.array(sentence, { maxLength: 2 }), done: fc.boolean() }),
  );
  fc.assert(
    fc.property(style, items, ({ bullet, top, gap, indent, end }, some) => {
      const all = [...some, { head: 'Fix it', more: [], done: false }];
      const written = all.map(({ head, more, done }) =>
        [`${bullet}[${done ? 'x' : ' '}] ${head}`, ...more.map((line) => indent + line)].join('\n'),
      );
      expect(prompts((top + written.join(gap)).replaceAll('\n', end))).toEqual(
        all.filter(({ done }) => !done).map(({ head, more }) => [head, ...more].join('\n')),
      );
    }),
  );
});

test('plain lines, a list, YAML and JSON agree', () => {
  fc.assert(
    fc.property(fc.array(sentence, { minLength: 1 }), (tasks) => {
      const each = (prefix) => tasks.map((task) => `${prefix}${task}\n`).join('');
      for (const text of [
        each(''),
        each('- '),
        each('- prompt: '),
        `tasks:\n${each('  - ')}`,
        JSON.stringify(tasks),
      ])
        expect(prompts(text)).toEqual(tasks);
    }),
  );
});

test('any text gives tasks or a usage error', () => {
  const pieces = ['- ', '[x]', '\n', '  ', 'a', '#', '```', '<!--', '-->', '---', 'tasks:', 'prompt: ', '['];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 20 }), (parts) => {
      try {
        return prompts(parts.join('')).every((prompt) => prompt.trim() !== '');
      } catch (error) {
        return error instanceof MusterError && error.kind === 'usage';
      }
    }),
  );
});

test('what is indented under an item is kept, code included', () => {
  const text =
    '- One\n  - [x] part\n\n  ```\n  # c\n    <!-- d\n  ```\n- [x](link) two\n- ~~three~~\n- #12 four';
  expect(prompts(text)).toEqual(['One\n- [x] part\n\n```\n# c\n  <!-- d\n```', '[x](link) two', '#12 four']);
});

test('copied text is cleaned, and an ignored introduction is mentioned', () => {
  const { tasks, warnings } = planOf('Our plan\n\n\x1b[32m- one\u00a0two\x1b[0m', { file: 'a.md' });
  expect(tasks).toMatchObject([{ prompt: 'one two', where: 'a.md, line 3' }]);
  expect(warnings).toEqual(['a.md: the text above line 3 is not read as tasks.']);
});

test.each([
  ['a.md', '# Plan\n\none\n- two', 'line 3: this text is among list items'],
  ['a.md', '- one\nstray\n- two', 'a.md, line 2: this text is among list items'],
  ['a.txt', 'Sprint 4\n\none\ntwo', 'line 1: this could be a title'],
  ['a.txt', 'TODO\none', 'line 1: this could be a title'],
  ['a.txt', 'one\nLater:\ntwo', 'line 2: this could be a title'],
  ['a.md', '- one\n<!-- oops\n- two', 'line 2: what starts here is never closed'],
  ['a.md', '# Nothing\n', 'has no tasks'],
  ['a.yaml', '- one\n- prompt: two\n  agent: x', /line 3: .*agent is not a known key/],
  ['a.yaml', '- one\n- Fix #12 today', 'line 2: YAML reads the text from # on as a comment'],
])('%s with %j is refused', (file, text, message) => {
  expect(() => prompts(text, file)).toThrow(message);
});

test('large files are read, up to the limits', () => {
  for (const piece of [' ', '`', '<!--', '~', '\x1b]', '\n  a'])
    expect(prompts(`- a\n  b${piece.repeat(50_000)}c`)).toHaveLength(1);
  expect(() => prompts('a\n'.repeat(257))).toThrow('257 tasks, over the limit of 256');
  expect(() => prompts('a'.repeat(2 ** 20 + 1))).toThrow('limit of 1 MiB');
});

test('prompt --tasks starts a batch for each task', async () => {
  const box = sandbox();
  const input = '\ufeff- prompt: One\n  name: one\n  agents: [idle:2]\n- Two\n';
  expect(await box.json(['prompt', '--tasks', '-', '--agents', 'idle'], { input })).toMatchObject([
    { name: 'one', prompt: 'One', batch: 'b1' },
    { name: 'one-2', prompt: 'One', batch: 'b1' },
    { prompt: 'Two', batch: 'b2' },
  ]);
});
