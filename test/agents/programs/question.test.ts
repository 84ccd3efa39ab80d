import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { claude } from '../../../src/agents/programs/claude/claude.ts';
import { codex } from '../../../src/agents/programs/codex/codex.ts';
import { readDialog as readGeminiDialog } from '../../../src/agents/programs/gemini/dialog.ts';
import { readBox } from '../../../src/agents/programs/gemini/screen.ts';
import { readDialog as readOpencodeDialog } from '../../../src/agents/programs/opencode/screen.ts';
import { chooseWithCursor, readRows } from '../../../src/agents/programs/question.ts';
import { numbersOf } from '../../../src/fleet/messages/answer-question.ts';
import { KEYS } from '../../../src/tmux/input.ts';

const signals = (screen) => ({ screen, title: '', dir: '/none', worktree: '/none', events: [], history: [] });
const READERS = {
  claude: (screen) => claude.read(signals(screen)).dialog,
  codex: (screen) => codex.read({ ...signals(screen), title: '[ ! ] Action Required' }).dialog,
  gemini: (screen) => readGeminiDialog(readBox(screen), undefined, '/none'),
  opencode: readOpencodeDialog,
};
const fixture = (program, name) =>
  fs.readFileSync(new URL(`../../fixtures/programs/${program}/${name}.txt`, import.meta.url), 'utf8');
const dialogOf = (program, name) => READERS[program](fixture(program, name));
const labels = ({ choices }) => choices?.map(({ label }) => label);

test.each(Object.keys(READERS))(
  "%s's choices are read, without the one for an answer in words",
  (program) => {
    const dialog = dialogOf(program, 'question');
    expect([dialog.summary, labels(dialog), dialog.multiple]).toEqual([
      'Which colour?',
      ['Red', 'Blue'],
      false,
    ]);
  },
);

test('a description that looks like a choice is none, and a wrapped label is whole', () => {
  expect(labels(dialogOf('codex', 'question-wrapped'))).toEqual([
    'Red',
    expect.stringMatching(/^Blue, .* surely$/),
    'Green',
  ]);
  expect(dialogOf('opencode', 'question-several')).toMatchObject({
    summary: 'Which sizes?',
    multiple: true,
    choices: [
      { label: 'Small', description: 'About Small 2. not an option' },
      { label: 'Large' },
      { label: 'Huge' },
    ],
  });
});

test('the bar that Claude Code draws beside a long question is no part of it', () => {
  const screen = fixture('claude', 'question').replace('  Which colour?\n', '  │ Which\n  │ colour?\n');
  expect(READERS.claude(screen).summary).toBe('Which colour?');
});

test('a list that is partly out of view offers no choices', () => {
  expect(dialogOf('gemini', 'question-scrolled')).toEqual({ kind: 'question', summary: 'Which colour?' });
});

test.each([
  ['2', [2]],
  ['BLUE', [2]],
  ['dark blue', [3]],
  ['d', [3]],
  ['16', [4]],
  ['1 blue', [1, 2]],
  ['2,1', [1, 2]],
])('the answer %s', (typed, numbers) => {
  expect(numbersOf(typed.split(' '), ['Blue green', 'Blue', 'Dark blue', '16'], true)).toEqual(numbers);
});

test.each([
  ['3', 'not one of the choices'],
  ['0', 'not one of the choices'],
  ['', 'not one of the choices'],
  ['r', 'could be several'],
  ['1 2', 'only one choice'],
])('the answer "%s" is refused', (typed, why) => {
  expect(() => numbersOf(typed.split(' '), ['Red', 'Rose'])).toThrow(why);
});

test('wherever the cursor is and whatever is ticked, exactly the wanted choices are submitted', async () => {
  const some = fc.subarray([1, 2, 3]);
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 5 }), some, some, async (start, before, wanted) => {
      const dialog = { kind: 'question', summary: 'Which?', multiple: true, choices: [{}, {}, {}] };
      const ticked = new Set(before);
      let cursor = start;
      let submitted: number[] | undefined;
      const row = (n) =>
        `${n === cursor ? '❯' : ' '} ${n === 5 ? '   Next' : `${n}. [${ticked.has(n) ? '✔' : ' '}] x`}`;
      const channel = {
        read: async () => ({ signals: [1, 2, 3, 4, 5].map(row), activity: { status: 'waiting', dialog } }),
        async type(key) {
          if (key !== KEYS.enter) cursor += key === KEYS.down ? 1 : -1;
          else if (cursor === 5) submitted = [...ticked].sort();
          else if (!ticked.delete(cursor)) ticked.add(cursor);
        },
      };
      await chooseWithCursor(channel, dialog, wanted, (lines) => readRows(lines, 2).rows);
      expect(submitted).toEqual(wanted);
    }),
  );
});
