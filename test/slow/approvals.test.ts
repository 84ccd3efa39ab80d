import { once } from 'node:events';
import path from 'node:path';
import { expect, test } from 'vitest';
import { runAuto } from '../../src/fleet/messages/auto-approve.ts';
import { withInput } from '../../src/fleet/messages/input-channel.ts';
import { readAudit } from '../../src/state/audit.ts';
import { startReplay } from '../support/codex-replay.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';
import { inTerminal } from '../support/shell-pane.ts';

/** The keys of "Yes, proceed" and "No, and tell Codex". */
const [YES, NO] = ['1', '3'];

async function setUp() {
  const box = sandbox();
  writeFiles(path.join(box.home, '.config/muster'), {
    'config.yaml': 'approvals:\n  allow: [npm test]\n  deny: [curl]\n',
  });
  /** What one round of `auto` decides. */
  async function auto(input = {}) {
    const decisions = [];
    const onDecision = ({ decision }) => decisions.push(decision);
    await runAuto(box.context(), { ...input, once: true }, { onDecision });
    return decisions.join();
  }
  return { box, auto, ann: await startReplay(box, 'ann') };
}

test('auto answers by the rules, presses nothing for what it leaves, and logs it all', async () => {
  const { box, auto, ann } = await setUp();
  const steps = [
    ['trust', undefined, { strict: true }, 'left', ''],
    ['trust', undefined, {}, 'approved', '\r'],
    ['command', 'touch a', { strict: true }, 'left', ''],
    ['command', 'touch b', {}, 'approved', YES],
    ['command', 'npm test', { strict: true }, 'approved', YES],
    ['command', 'npm test && curl x', {}, 'denied', NO],
    ['command', 'git push', {}, 'left', ''],
    ['question', undefined, {}, 'left', ''],
    ['look-alike', undefined, {}, '', ''],
  ];
  for (const [scene, command, input, decision, keys] of steps) {
    await ann.show(scene, command);
    const before = ann.keys();
    expect([scene, command, await auto(input), ann.keys()]).toEqual([
      scene,
      command,
      decision,
      before + keys,
    ]);
  }
  const log = await box.json(['auto', '--log']);
  expect(log.map(({ decision }) => decision)).toEqual(steps.flatMap((step) => step[3] || []));
  expect((await box.muster(['auto', '--log', 'ann'])).stdout).toMatch(
    /denied +ann: Run: npm test && curl x +\(the rule "curl" denies it\)/,
  );
  expect(await box.muster(['auto', '--once'])).toMatchObject({ exitCode: 0, stderr: 'Nothing to answer.' });
});

test('approve and deny answer the request that was seen, and nothing else', async () => {
  const { box, ann } = await setUp();
  const refuses = async (args, why) =>
    expect(await box.muster(args)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(why) });
  const { request } = await ann.show('command', 'touch a');
  await ann.show('command', 'rm b');
  await refuses(['approve', 'ann', '--request', request.id], 'It now asks: Run: rm b');
  await refuses(['send', 'ann', 'yes'], 'waiting for an answer');
  expect(ann.keys()).toBe('');
  expect((await box.muster(['deny', 'ann'])).stdout).toBe('ann asked: Run: rm b\nDenied.');
  await ann.show('question');
  await refuses(['approve', 'ann'], 'more than a yes or no');
  await ann.show('look-alike');
  await refuses(['approve', 'ann'], 'not asking anything');
  expect(ann.keys()).toBe(NO);
});

test('auto answers nothing if the request changes once it has decided', async () => {
  const { box, ann } = await setUp();
  await ann.show('command', 'touch a');
  const decisions = [];
  // Holding the agent's input keeps the answer back.
  const [record] = Object.values(box.state().agents);
  let running: Promise<void> | undefined;
  await withInput(box.context(), record, async () => {
    const onDecision = ({ decision }) => decisions.push(decision);
    running = runAuto(box.context(), { once: true }, { onDecision });
    await expect.poll(() => decisions).toEqual(['approved']);
    await ann.show('command', 'git push');
  });
  await running;
  expect([decisions, ann.keys()]).toEqual([['approved', 'failed'], '']);
});

test('two autos at once answer each request once', async () => {
  const { box, ann } = await setUp();
  const autos = [box.muster(['auto']), box.muster(['a'])];
  await Promise.all(autos.map(({ stderr }) => once(stderr, 'data')));
  for (const n of [1, 2, 3]) {
    ann.cue('command', `touch ${n}`);
    await expect.poll(ann.keys, { interval: 30 }).toBe(YES.repeat(n));
  }
  for (const auto of autos) auto.kill('SIGINT');
  expect(await Promise.all(autos)).toMatchObject([{ exitCode: 130 }, { exitCode: 130 }]);
  expect(readAudit(box.paths).map(({ decision, summary }) => `${decision} ${summary}`)).toEqual(
    [1, 2, 3].map((n) => `approved Run: touch ${n}`),
  );
  expect(ann.keys()).toBe(YES.repeat(3));
});

test("the cockpit's a and d answer the request on show", async () => {
  const { box, ann } = await setUp();
  const pane = inTerminal(box, ['ls', '-w'], { height: 24 });
  for (const [key, command, said] of [
    ['a', 'touch a', 'Approved'],
    ['d', 'touch b', 'Denied'],
  ]) {
    await ann.show('command', command);
    await pane.shows(`asks: Run: ${command}`);
    pane.press(key);
    await pane.shows(`${said} for ann: Run: ${command}`);
  }
  expect(ann.keys()).toBe(YES + NO);
});

test('one command answers several agents, and --trust approves nothing but trust', async () => {
  const { box, ann } = await setUp();
  const agents = [ann, await startReplay(box, 'bob'), await startReplay(box, 'cy')];
  const [, bob, cy] = agents;
  const keys = () => agents.map((agent) => agent.keys());
  await Promise.all([ann.show('trust'), bob.show('trust'), cy.show('command', 'rm a')]);
  expect(await box.json(['approve', '--trust'])).toMatchObject([{ name: 'ann' }, { name: 'bob' }]);
  expect(keys()).toEqual(['\r', '\r', '']);

  await Promise.all([ann.show('command', 'rm b'), bob.show('question')]);
  expect(await box.muster(['deny', 'ann', 'bob', 'cy'])).toMatchObject({
    exitCode: 1,
    stdout: 'ann asked: Run: rm b\nDenied.\ncy asked: Run: rm a\nDenied.',
    stderr: expect.stringContaining('muster answer bob NUMBER'),
  });
  await ann.show('command', 'rm c');
  expect(await box.json(['approve', 'all'])).toMatchObject([{ name: 'ann' }]);
  expect((await box.muster(['answer', 'bob'])).stdout).toContain(
    'Which colour?\n  1. Red (warm)\n  2. Blue (cold)',
  );
  expect((await box.muster(['answer', 'bob', 'green'])).exitCode).toBe(2);
  expect((await box.muster(['answer', 'bob', 'red'])).stdout).toContain('Answered: Red');
  expect(keys()).toEqual([`\r${NO}${YES}`, '\r\r', NO]);
});
