import { expect, test } from 'vitest';
import { compare } from '../../src/fleet/compare/compare.ts';
import { attempt, expectShipping, FIXED, HALF_FIXED, shipping, shop } from '../support/attempts.ts';
import { inTerminal } from '../support/shell-pane.ts';
import { gate, open } from '../support/stubs.ts';

const GUESSES = [{ 'shop.sh': shipping(HALF_FIXED) }, { 'other.sh': 'rate=5\n' }];
const REAL_FIX = { 'shop.sh': shipping(FIXED), 'test/fifty.test.sh': expectShipping(50, 0) };

test('in a terminal, pick asks about an undecided batch, and lands only what is chosen', async () => {
  const box = shop();
  await attempt(box, GUESSES);
  const tip = box.repo.git('rev-parse', 'main');

  const declined = inTerminal(box, ['pick']);
  await declined.shows(/Verdict: undecided\nWhich attempt should land\?/);
  declined.press('Enter');
  expect(await declined.ended()).toEqual({ exitCode: 4, modesRestored: true });
  expect(box.repo.git('rev-parse', 'main')).toBe(tip);
  expect(Object.keys(box.state().agents)).toHaveLength(2);

  const answered = inTerminal(box, ['pick']);
  await answered.shows('Which attempt should land?');
  answered.press('A-2 ', 'Enter');
  expect(await answered.ended()).toEqual({ exitCode: 0, modesRestored: true });
  expect(box.repo.read('other.sh')).toBe('rate=5\n');
});

test('pick does not guess between batches that each have work', async () => {
  const box = shop();
  await attempt(box, [REAL_FIX, ...GUESSES]);
  await attempt(box, [{ 'README.md': 'A shop.\n' }], { name: 'b' });
  expect(await box.muster(['pick'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/b2 .* and b1 .*--batch/s),
  });

  const { name, attempts } = await box.json(['pick', '--batch', 'b1']);
  expect(name).toBe('a');
  expect(attempts[0].reason).toMatch(/; a-\d and a-\d fail a's$/);
  expect(await box.json(['pick'])).toMatchObject({ name: 'b', attempts: [{ verdict: 'only' }] });
});

test('pick --wait checks a finished attempt while another is still at work', async () => {
  const box = shop();
  box.program('latecomer', `${gate('late')}\necho 'rate=5' > other.sh`);
  box.program('fixer', 'cp -R "$SANDBOX/fix/." .');
  box
    .at(box.root)
    .write(Object.fromEntries(Object.entries(REAL_FIX).map(([file, text]) => [`fix/${file}`, text])));
  box.at(box.root).write({ runs: '' });
  await box.start('a', { agents: 'fixer,latecomer' });

  const picking = box.json(['pick', '--wait']);
  await expect.poll(() => box.tally('runs')).toBeGreaterThan(1);
  open(box, 'late');
  expect(await picking).toMatchObject({
    name: 'a',
    attempts: [{ verdict: 'proven' }, { outcome: 'passed' }],
  });
});

test("the cap on runs does not let an attempt win without facing every rival's tests", async () => {
  const box = shop();
  const work = (rule, more, totals) => ({
    'shop.sh': shipping(rule, more),
    ...Object.fromEntries(totals.map((total) => [`test/${total}.test.sh`, expectShipping(total, 0)])),
  });
  // The first four attempts' tests use up the cap, and only the last one's tell half a fix from a whole one.
  await attempt(box, [
    work(HALF_FIXED, '', [51, 52, 53]),
    work(HALF_FIXED, '# Two.\n', [51, 52, 53]),
    work(HALF_FIXED, '# Three.\n', [51, 52, 53]),
    work(HALF_FIXED, '# Four.\n', [51, 52, 53]),
    work(FIXED, '', [50]),
  ]);
  expect((await compare(box.context(), {}))[0]).toMatchObject({ name: 'a-5', verdict: 'proven' });
});
