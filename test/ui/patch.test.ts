import { expect, test } from 'vitest';
import { paintedLines } from '../../src/ui/patch.ts';

test("a file's header is told from code that looks like one, also after a hunk that was cut short", () => {
  const file = [
    ['bold', 'diff --git a/x b/x'],
    ['bold', '--- a/x'],
    ['bold', '+++ b/x'],
    ['cyan', '@@ -1,9 +1,9 @@'],
    ['red', '--- a/x'],
    ['green', '+++ b/x'],
    ['', ' diff --git a/x b/x'],
    ['', '\\ No newline at end of file'],
  ];
  const expected = [...file, ...file];
  const colours = Object.fromEntries(['bold', 'cyan', 'red', 'green'].map((name) => [name, () => name]));
  const patch = expected.map(([, line]) => `${line}\n`).join('');
  expect(paintedLines(patch, colours).map(({ line, paint }) => [paint(''), line])).toEqual(expected);
});
