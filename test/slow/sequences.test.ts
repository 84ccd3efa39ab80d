import { expect, test } from 'vitest';
import { IS_SOAK } from '../support/sampling.ts';
import { play, playAtRandom } from '../support/sequences/play.ts';

test('many random sequences of commands lose no work', async ({ annotate }) => {
  const counts = await playAtRandom(IS_SOAK ? 60 : 8, 40);
  await annotate(JSON.stringify(counts));
  // A model in which these never happened would prove little.
  expect(Object.keys(counts)).toEqual(
    expect.arrayContaining(['squash', 'restore', 'take back', 'begin operation', 'lose tmux', 'finish']),
  );
});

/** Reads "edit 1, undo" as moves. The number says which agent makes the move, by default the first. */
const movesIn = (text) =>
  text.split(', ').map((words) => {
    const [, name, who = 0] = /^(.*?)(?: (\d))?$/.exec(words);
    return { name, who: Number(who) };
  });

// Each is too rare to leave to chance. The model checks every move, and the last must have the given result.
test.each([
  ['edit, edit 1, checkpoint, checkpoint 1, undo, undo, checkpoint 1', 'checkpoint'],
  ['edit, edit 1, checkpoint, checkpoint 1, commit, checkpoint, undo, undo, undo, checkpoint', 'checkpoint'],
  ['user commit, merge main, rewrite main, checkpoint', 'checkpoint'],
  ['edit, checkpoint, rewrite main, checkpoint', 'checkpoint'],
  ['edit, edit 1, exit, lose tmux, checkpoint all', 'checkpoint all'],
  ['edit, edit ignored, exit, checkpoint, prune, undo', 'restore'],
  ['commit, edit, begin operation, checkpoint, kill, undo, edit', 'abort'],
  ['commit, edit, exit, user commit, sync, commit, kill, undo, undo', 'unsync'],
  ['edit, exit, user commit, sync, rewrite main, sync, undo, checkpoint', 'checkpoint'],
  ['edit, checkpoint, user commit, undo', 'refused undo'],
])('%s', async (text, last) => {
  expect((await play(movesIn(text))).at(-1)).toBe(last);
});
