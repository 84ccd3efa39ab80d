import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { waitForAgents } from '../../src/fleet/feed/wait.ts';
import { expectShipping, FIXED, HALF_FIXED, shipping, shop } from '../support/attempts.ts';
import { leadOf } from '../support/team.ts';

const config = 'agents: {finisher: {command: [finisher]}}\n';

test('compare_workers gives each task its own verdict, and says what would settle an undecided one', async () => {
  const box = shop({ config });
  box.program('finisher', 'echo "I could not reproduce it"');
  const lead = await leadOf(box);
  const ann = await lead.start('ann', 'finisher');
  const bob = await lead.start('bob', 'finisher');
  const cat = await lead.start('cat', 'finisher', 'another task');
  await waitForAgents(box.context(), {});
  ann.write({ 'shop.sh': shipping(HALF_FIXED) });
  bob.write({ 'shop.sh': shipping(FIXED) });
  cat.write({ 'tax.sh': 'echo 2\n' });
  expect(await lead.run('compare_workers')).toMatch(
    /^Verdict: undecided\. ann is first, but .*\nLand none .*ask ann and bob with message_worker[\s\S]*\nVerdict: only\. cat/,
  );

  bob.write({ 'test/free.test.sh': expectShipping(50, 0) });
  const text = await lead.run('compare_workers');
  expect(text).toMatch(/^Verdict: proven\. bob is first: .*ann fails bob's\.\n\nbob /);
  expect(text).toContain('it last said: "I could not reproduce it"');
  expect(text.match(/fails the new tests.*/g)).toEqual(["fails the new tests in bob's test/free.test.sh"]);
});

test('land_worker runs nothing before it is approved, and says that the work is flagged', async () => {
  const box = shop({ config });
  const lead = await leadOf(box);
  const ann = await lead.start('ann', 'finisher');
  await waitForAgents(box.context(), {});
  ann.write({ 'shop.sh': shipping('echo 0 && return'), 'test/small.test.sh': expectShipping(10, 0) });
  const landing = await lead.prepare('land_worker', { name: 'ann' });
  expect(fs.existsSync(path.join(box.root, 'runs'))).toBe(false);
  expect(landing.confirm.reason).toContain('ann edits existing tests in test/small.test.sh');
  expect((await landing.run()).text).toContain(
    'flagged: it edits test/small.test.sh, and fails the original',
  );
});
