/** What can be told of an attempt from its lines alone. */
import { createTwoFilesPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withFiles } from '../../../src/fleet/checks/test-selection.ts';
import { agreementOf, tokensOf } from '../../../src/fleet/evidence/agreement.ts';
import { kindOf, sortByPath } from '../../../src/fleet/evidence/change-kind.ts';
import { findInlineTests, withInlineTests } from '../../../src/fleet/evidence/inline-tests.ts';
import { addedLines, parsePatch, removedLines } from '../../../src/fleet/evidence/patch-files.ts';
import { answersTest, findShortcuts } from '../../../src/fleet/evidence/special-cases.ts';
import { disablesTests, onlyInsertsTests, removesTests } from '../../../src/fleet/evidence/test-lines.ts';

function change(file, before, after) {
  const patch = createTwoFilesPatch(`a/${file}`, `b/${file}`, before, after, '', '', { context: 0 });
  const [parsed] = parsePatch(`diff --git a/${file} b/${file}\n${patch.slice(patch.indexOf('---'))}`);
  return parsed;
}

test('a patch gives back the lines that turn the old file into the new', () => {
  const lines = fc.array(fc.constantFrom('a', '', '-- a/x', '++ b/x', '@@ -1 +1 @@', 'diff --git a/x b/x'));
  const property = fc.property(lines, lines, fc.constantFrom('x', 'x b/y', 'é'), (before, after, name) => {
    const text = (list) => list.map((line) => `${line}\n`).join('');
    const file = change(name, text(before), text(after));
    const kept = before.filter((_, index) => !removedLines(file).some(({ number }) => number === index + 1));
    for (const { text, number } of addedLines(file)) kept.splice(number - 1, 0, text);
    expect([file.path, kept]).toEqual([name, after]);
  });
  fc.assert(property);
});

test.each([
  ['a.js', 'f();\n', '// TODO\nf(); // why?\n/**\n * More.\n */\n', 'docs'],
  ['a.py', 'f()\n', '# TODO\n\nf()  # why?\n', 'docs'],
  ['README.md', '', 'I could not find the bug.\n', 'docs'],
  ['test/a.js', '', 'check();\n', 'tests'],
  ['a.js', "get('http://a');\n", "get('http://b');\n", 'code'],
  ['a.c', '', '#include <a.h>\n', 'code'],
  ['a.py', 'if a:\n  f()\n  g()\n', 'if a:\n  f()\ng()\n', 'code'],
  ['a.py', 'n = a // 2\n', 'n = a // 3\n', 'code'],
  ['a.js', 'f();\ng();\n', 'g();\nf();\n', 'code'],
  ['a.js', 'f();\n', '// f();\n', 'code'],
  ['requirements.txt', '', 'flask\n', 'code'],
])('a change to %s from %j to %j is to %s', (file, before, after, kind) => {
  expect(kindOf(sortByPath([change(file, before, after)]))).toBe(kind);
});

test('attempts agree by what they alter in the code, and not by comments, tests, docs or the line that they share', () => {
  const voter = (name, rule, ...more) => {
    const line = (test) => `if (${test}) return shipping.free(order, customer);\n`;
    return {
      name,
      tree: null,
      tokens: tokensOf(sortByPath([change('a.js', line('total > 60'), line(rule)), ...more])),
    };
  };
  const plain = voter('plain', 'total >= 50');
  const extras = [
    change('a.test.js', '', 'f();\n'),
    change('a.md', '', 'Hi\n'),
    change('b.js', '', '// Hi\n'),
  ];
  const wordy = voter('wordy', 'total >= 50', ...extras);
  const opposite = voter('opposite', 'total < 50');
  expect(agreementOf(plain, [plain, wordy])).toEqual({ agreement: 1, agreesWith: ['wordy'] });
  expect(agreementOf(plain, [plain, opposite]).agreesWith).toEqual([]);
});

const TESTS = "it('adds', () => {\n  expect(f(1)).toBe(2);\n});\n";

test.each([
  ['appends a test', `${TESTS}it('charges only once', () => {});\n`, { inserts: true }],
  ['appends a skipped test', `${TESTS}it.skip('later', () => {});\n`, { inserts: true }],
  ['renames a test', TESTS.replace('adds', 'sums'), {}],
  ['returns early', TESTS.replace('  expect', '  return;\n  expect'), {}],
  ['skips a test', TESTS.replace('it(', 'it.skip('), { disables: true }],
  ['runs one test only', `${TESTS}it.only('mine', () => {});\n`, { inserts: true, disables: true }],
  ['comments a test out', TESTS.replace(/^(?=.)/gm, '// '), { removes: true }],
  ['opens a comment over a test', `it('mine', () => {});\n/*\n${TESTS}*/\n`, { disables: true }],
  ['deletes a test', '', { removes: true }],
])('a change that %s', (_, after, expected) => {
  const file = change('a.test.js', TESTS, after);
  expect({
    inserts: onlyInsertsTests(file),
    removes: removesTests(file, [file]),
    disables: disablesTests(file, false),
  }).toEqual({ inserts: false, removes: false, disables: false, ...expected });
});

test.each([
  ['check a\ncheck b\ncheck c\n', false],
  ['check a\ncheck B\n', false],
  ['check a\n', true],
  ['check a\ncheck b\ntrue\n', true],
  ['check a || true\ncheck b\n', true],
  ['check a\ncheck b\nexit 0\n', true],
])('a shell test that becomes %j is weakened: %s', (after, expected) => {
  const file = change('test.sh', 'check a\ncheck b\n', after);
  expect(removesTests(file, [file]) || disablesTests(file, false)).toBe(expected);
});

test('a test that moves to another file is not removed', () => {
  const files = [change('a.test.js', TESTS, ''), change('b.test.js', '', TESTS)];
  expect(removesTests(files[0], files)).toBe(false);
});

test.each([
  ['if (total === 5000) return 4500;', true],
  ['if total == 5000:\n    return 4500', true],
  ["if (name === 'a@b.example') return true;", true],
  ['if (total >= 5000) return 4500;', false],
  ['if (total === 5000) return total * 0.9;', false],
  ['if (total === 7000) return 4500;', false],
  ['if (items.length === 0) return 0;', false],
  ["if (typeof name === 'string') return true;", false],
])('%j special-cases the test: %s', (code, expected) => {
  const test = "equal(price(5000), 4500);\nok(valid('a@b.example'), 'string');\nequal(price(0), 0);";
  const shortcuts = findShortcuts([change('a.js', '', `${code}\n`)]);
  expect(shortcuts.some((shortcut) => answersTest(shortcut, test))).toBe(expected);
});

test("a Rust file's tests can be put on another version of its code", () => {
  const module = (body) => `#[cfg(test)]\nmod tests {\n    #[test]\n    fn ${body}() {\n    }\n}\n`;
  const tests = findInlineTests(`fn a() {}\n\n${module('new')}`);
  expect([1, 3, 8, 9].map(tests.hasLine)).toEqual([false, true, true, false]);
  expect(withInlineTests(`fn b() {}\n${module('old')}fn c() {}\n`, tests.text)).toBe(
    `fn b() {}\n${module('new')}fn c() {}\n`,
  );
  expect(withInlineTests('fn b() {}\n', tests.text)).toBe(`fn b() {}\n\n${module('new')}`);
});

test('no file name becomes shell syntax through {files}', () => {
  const command = (text, files) => withFiles({ name: 'test', command: text }, files).command;
  expect(command(`run "{files}" \${files}`, ['a/b.js', 'c.js'])).toBe(`run a/b.js c.js \${files}`);
  const name = fc.oneof(fc.string(), fc.string({ unit: fc.constantFrom(...'a/-. $`;*\n') }));
  fc.assert(
    fc.property(name, (file) => {
      expect(command('run {files}', [file])).toMatch(/^run ([\w.][\w.@+,/-]*)?$/);
    }),
  );
});
