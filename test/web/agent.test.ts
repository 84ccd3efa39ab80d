import fs from 'node:fs';
import path from 'node:path';
import { formatPatch, structuredPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isCode, parseRows } from '../../src/base/text/patch.ts';
import { findAgent } from '../../src/fleet/agent/find.ts';
import { readChanges, readFileChange } from '../../src/fleet/changes/changed-files.ts';
import { drawFrame } from '../../src/web/page/agent/draw-frame.ts';
import { anchorAt, locate, reviewMessage } from '../../src/web/page/agent/review.ts';
import { createTypist } from '../../src/web/page/agent/typist.ts';
import { highlightRows } from '../../src/web/page/code/highlight.ts';
import { sandbox } from '../support/sandbox.ts';

const added = (...lines) =>
  parseRows(`@@ -0,0 +1,${lines.length} @@\n${lines.map((line) => `+${line}\n`).join('')}`);

test('each row has the number and text of its line, whatever the line looks like, and highlighting keeps the text', () => {
  const lines = fc.array(
    fc.constantFrom('', 'a', '-- a/x', '++ b/x', '@@ -1 +1 @@', '\\ x', 'b\r', '/* <b>', '*/ "'),
    { maxLength: 25 },
  );
  const property = fc.property(lines, lines, (before, after) => {
    const [from, to] = [before, after].map((side) => side.map((line) => `${line}\n`).join(''));
    const rows = parseRows(formatPatch(structuredPatch('x', 'x', from, to))).filter(
      (row) => row.kind !== 'note',
    );
    const tokens = highlightRows(rows, 'x.ts');
    const code = rows.filter(isCode);
    for (const row of code) {
      const text = row.text + (row.endsInCr ? '\r' : '');
      if (row.kind !== 'added') expect(before[row.before - 1]).toBe(text);
      if (row.kind !== 'removed') expect(after[row.after - 1]).toBe(text);
      expect(
        tokens
          .get(row)
          .map((token) => token.text)
          .join(''),
      ).toBe(row.text);
    }
    const total = (kind) => code.filter((row) => row.kind === kind).length;
    expect(total('added') - total('removed')).toBe(after.length - before.length);
  });
  fc.assert(property);
});

test('a comment follows its line, and takes no other for it', () => {
  const rows = added('one() {', '}', 'two() {', '}', 'end');
  const comment = { ...anchorAt(rows, 4), id: '1', path: 'a\nb.ts', text: 'Why?\x1b' };
  const moved = added('zero() {', '}', 'one() {', '}', 'two() {', '}', 'end');
  expect(locate(comment, moved)).toBe(6);
  expect(reviewMessage([comment], () => moved)).toContain('\n\n"a\\nb.ts":6\n> }\nWhy?^[');
  const without = added('one() {', '}');
  expect(locate(comment, without)).toBeUndefined();
  expect(reviewMessage([comment], () => without)).toContain(':4 (as it was; it has changed since)\n> }');
});

test('among equal lines, a comment never passes to another when its own changes, and follows it when it moves', () => {
  const files = fc.array(fc.constantFrom('return total;', '}', ''), { minLength: 1, maxLength: 14 });
  const property = fc.property(files, fc.nat(), (lines, any) => {
    const n = any % lines.length;
    const anchor = anchorAt(added(...lines), n + 1);
    expect(locate(anchor, added(...lines))).toBe(n + 1);
    expect(locate(anchor, added(...lines.with(n, 'changed')))).toBeUndefined();
    expect([n + 2, undefined]).toContain(locate(anchor, added('new', ...lines)));
  });
  fc.assert(property, { numRuns: 500 });

  const twins = ['a() {', 'return 1;', '}', 'b() {', 'return 1;', '}'];
  const second = anchorAt(added(...twins), 5);
  expect(locate(second, added('new', ...twins.with(1, 'return 2;')))).toBe(6);
  expect(locate(second, added(...twins.slice(0, 3)))).toBeUndefined();
  // The first of two equal lines in the base comes into the diff only as the second is changed.
  const inBase = anchorAt(parseRows('@@ -20,2 +20,3 @@\n+new\n return 1;\n }\n'), 2);
  const later = '@@ -2,2 +2,3 @@\n+top\n return 1;\n }\n@@ -20,2 +21,2 @@\n-return 1;\n+new\n }\n';
  expect(locate(inBase, parseRows(later))).toBeUndefined();
});

test('a comment that an earlier release stored is still found', () => {
  const stored = { line: 2, isRemoved: false, code: '}', around: ['one() {', 'end'] };
  expect(locate(stored, added('zero() {', '}', 'one() {', '}', 'end'))).toBe(4);
});

test('a frame can ask the terminal nothing', () => {
  const draw = (line) => drawFrame({ columns: 9, lines: [line], cursor: { x: 0, y: 0, isShown: true } });
  const asking = '\x1b[6n\x1b[c\x1b[?1004h\x1b]11;?\x07\x1b]8;;http://a.test\x1b\\\x05\x9b';
  expect(draw(`\x1b[31m${asking}red`)).toBe(draw('\x1b[31mred'));
  expect(draw('\x1b[31mred')).toContain('\x1b[31mred');
});

test('keys go one call at a time, and none follows one that was lost until typing is resumed', async () => {
  const calls = [];
  const losses = [];
  const { type, resume } = createTypist(
    ({ text }) => new Promise((answer) => calls.push({ text, answer })),
    (loss) => losses.push(loss),
  );
  const problem = { kind: 'failed', message: 'No answer.' };
  for (const text of ['a', 'b', 'c', '\x1b', 'd', '\r']) type({ text, isPaste: false });
  for (const [n, answer] of [undefined, undefined, undefined, problem].entries()) {
    expect(calls).toHaveLength(n + 1);
    calls[n].answer(answer);
    await new Promise(setImmediate);
  }
  type({ text: 'e', isPaste: false });
  expect(losses.at(-1)).toEqual({ problem, failed: 'd', held: '\re' });
  resume();
  type({ text: 'f', isPaste: false });
  expect(calls.map(({ text }) => text)).toEqual(['a', 'bc', '\x1b', 'd', 'f']);
});

test('changes are listed with their objects, and read by them within limits', async () => {
  const long = 'same\n'.repeat(20);
  const box = sandbox({ files: { 'old.txt': `${long}a\n`, 'gone.txt': 'bye', 'run.sh': 'true\n' } });
  const ada = await box.start('ada');
  const odd = ':100644 100644 a b M\n*';
  ada.write({
    'old.txt': null,
    'new.txt': `${long}b\n`,
    'gone.txt': null,
    [odd]: 'x\r\n',
    'huge.txt': 'x'.repeat(3 << 20),
  });
  fs.chmodSync(path.join(ada.dir, 'run.sh'), 0o755);
  const [ctx, agent] = [box.context(), await findAgent(box.context(), 'ada')];
  const { files, version } = await readChanges(ctx, agent);
  const file = (name) => files.find((each) => each.path === name);
  const hunks = (name) =>
    readFileChange(ctx, {
      name: 'ada',
      before: file(name).before?.id ?? null,
      after: file(name).after?.id ?? null,
    });

  expect(file('new.txt')).toMatchObject({ change: 'renamed', from: 'old.txt' });
  expect(await hunks('new.txt')).toMatch(/^@@ -18,4 \+18,4 @@.*\n( same\n){3}-a\n\+b\n$/);
  expect(await hunks('gone.txt')).toBe('@@ -1,1 +0,0 @@\n-bye\n\\ No newline at end of file\n');
  expect(await hunks(odd)).toBe('@@ -0,0 +1,1 @@\n+x\r\n');
  expect(file('run.sh')).toMatchObject({ before: { mode: '100644' }, after: { mode: '100755' } });
  await expect(hunks('huge.txt')).rejects.toThrow('larger than 2 MiB');
  await expect(readFileChange(ctx, { name: 'ada', before: '--output=x', after: null })).rejects.toMatchObject(
    { kind: 'usage' },
  );
  expect(await readChanges(ctx, agent, { known: version })).toBeUndefined();

  fs.truncateSync(path.join(ada.dir, 'huge.txt'), 40 << 20);
  const objects = box.repo.git('count-objects');
  expect(await readChanges(ctx, agent)).toMatchObject({ isBulky: true, files: [] });
  expect(box.repo.git('count-objects')).toBe(objects);
});
