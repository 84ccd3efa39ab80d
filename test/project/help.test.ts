import fc from 'fast-check';
import { expect, test } from 'vitest';
import { overview } from '../../src/commands/overview.ts';
import { COMMANDS, findCommand } from '../../src/commands/registry.ts';
import { hintForUnknownCommand } from '../../src/commands/unknown-command.ts';

test('the overview leads with prompt, names every command, and fits 80 columns', () => {
  const text = overview();
  expect(text).toMatch(/^Start here:\n {2}prompt /m);
  expect(COMMANDS.filter(({ name }) => !new RegExp(` ${name}(,| |$)`, 'm').test(text))).toEqual([]);
  expect(text.split('\n').filter((line) => line.length > 80)).toEqual([]);
});

test.each([
  ['rm', 'kill'],
  ['review', 'diff or compare'],
  ['restart', 'stop or resume'],
  ['LAND', 'checkpoint or pick'],
  ['promt', 'prompt'],
  ['kil', 'kill'],
])('%s suggests %s', (typed, meant) => {
  expect(findCommand(typed)).toBeUndefined();
  expect(hintForUnknownCommand(typed)).toBe(`did you mean ${meant}?`);
});

test('no near miss suggests reset, and none but a misspelling suggests kill', () => {
  const slip = fc.tuple(fc.nat(5), fc.nat(2), fc.stringMatching(/^[a-z]{0,2}$/));
  fc.assert(
    fc.property(slip, ([at, cut, put]) => {
      expect(hintForUnknownCommand('reset'.slice(0, at) + put + 'reset'.slice(at + cut))).not.toContain(
        'reset',
      );
    }),
  );
  expect(['fill', 'will', 'skill'].map(hintForUnknownCommand).join()).not.toContain('kill');
});
