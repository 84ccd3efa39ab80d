/** Plays sequences of commands and edits, and compares the result of each move with the model. */
import fc from 'fast-check';
import { expect } from 'vitest';
import { diagnose } from '../../../src/fleet/doctor/doctor.ts';
import { sandbox } from '../sandbox.ts';
import { COMMAND_MOVES, choose } from './command-moves.ts';
import { emptyModel, expectModel, living } from './model.ts';
import { OUTSIDE_MOVES } from './outside-moves.ts';

const MOVES = { ...OUTSIDE_MOVES, ...COMMAND_MOVES };

const WEIGHTS = {
  edit: 3,
  commit: 2,
  'merge main': 2,
  'user commit': 2,
  'rewrite main': 2,
  exit: 3,
  checkpoint: 5,
  'checkpoint all': 3,
  sync: 4,
  kill: 2,
  prune: 2,
  undo: 5,
};

const move = fc.record({
  name: fc.oneof(
    ...Object.keys(MOVES).map((name) => ({ arbitrary: fc.constant(name), weight: WEIGHTS[name] ?? 1 })),
  ),
  who: fc.nat(5),
  pick: fc.nat(59),
  flag: fc.boolean(),
});

/** The program says that it is working until a move gives it an exit code. */
const BUSY = `file="$SANDBOX/$MUSTER_AGENT"
rm -f "$file.exit"
echo working
: > "$file.working"
until [ -s "$file.exit" ]; do sleep 0.1; done
exit "$(cat "$file.exit")"`;

/** Plays the moves, after two agents have been started. Gives what came of them. */
export async function play(moves) {
  const box = sandbox({
    files: { 'README.md': 'shop\n', '.gitignore': '.env\ndata/\n' },
    config: 'copy: [.env]\nagents: {busy: {command: [busy], status: {running: working}}}\n',
  });
  box.program('busy', BUSY);
  box.repo.write({ 'README.md': 'mine\n', '.env': 'key\n' });
  const model = emptyModel(box);
  const results = [];
  for (const { name, who = 0, pick = 10, flag = false } of [
    { name: 'prompt' },
    { name: 'prompt' },
    ...moves,
  ]) {
    const agent = choose(living(model), who);
    const chosen = agent || name === 'undo' ? name : 'prompt';
    try {
      results.push(await MOVES[chosen](box, model, { agent, pick, flag }));
      await expectModel(box, model);
    } catch (error) {
      error.message = `Move ${results.length} (${chosen}, ${agent?.name}) after ${results}: ${error.message}`;
      throw error;
    }
  }
  expect((await diagnose(box.context(), {})).filter(({ level }) => level === 'problem')).toEqual([]);
  box.tmux('kill-server');
  return results.filter(Boolean);
}

/** Gives how often each result came about. */
export async function playAtRandom(numRuns, length) {
  const counts = {};
  const property = fc.asyncProperty(
    fc.array(move, { minLength: length, maxLength: length }),
    async (moves) => {
      for (const result of await play(moves)) counts[result] = (counts[result] ?? 0) + 1;
    },
  );
  // Shrinking would take seconds a try.
  await fc.assert(property, { numRuns, unbiased: true, endOnFailure: true });
  return counts;
}
