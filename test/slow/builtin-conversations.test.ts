import { expect, test } from 'vitest';
import { coderScene } from '../support/coder.ts';
import { screenOf } from '../support/stubs.ts';

test('after /new in its window, an agent is still steered, counted and resumed', async () => {
  const { box, model } = await coderScene(() => ({ text: 'done', usage: { input: 100, output: 1 } }));
  const sarah = await box.start('sarah', { agents: 'builtin', prompt: 'first' });
  async function turn(text) {
    await box.json(['send', 'sarah', text]);
    await box.json(['wait']);
    return [model.requests.at(-1).messages[0].text, (await box.json(['ls']))[0].usage.inputTokens];
  }
  await box.json(['wait']);
  await box.json(['send', '--raw', 'sarah', '/new']);
  await expect.poll(() => screenOf(box, sarah)).toContain('To go back');
  const [back] = /\/resume \w+/.exec(screenOf(box, sarah));
  expect(await turn('second')).toEqual(['second', 200]);

  const logged = async () => (await box.muster(['logs', 'sarah'])).stdout;
  const running = await logged();
  await box.json(['stop', 'sarah']);
  expect(running).toMatch(/> first\ndone\n.*\n> second\ndone$/);
  expect(await logged()).toBe(running);
  await box.json(['resume', 'sarah']);
  expect(await turn('third')).toEqual(['second', 300]);
  await box.json(['send', '--raw', 'sarah', back]);
  await expect.poll(() => screenOf(box, sarah)).toContain('first');
  expect(await turn('fourth')).toEqual(['first', 400]);
});

test('a fork goes on from a copy of the conversation, and counts only its own tokens', async () => {
  const { box, model } = await coderScene(() => ({ text: 'done', usage: { input: 100, output: 1 } }));
  await box.start('sarah', { agents: 'builtin', prompt: 'first' });
  await box.json(['wait']);
  const [twin] = await box.json(['fork', 'sarah', 'second']);
  await box.json(['wait']);
  const [first, answer, opening] = model.requests.at(-1).messages.map(({ text }) => text);
  expect([first, answer]).toEqual(['first', 'done']);
  expect(opening).toContain(`You now work in ${twin.worktree}`);
  expect((await box.json(['ls'])).map(({ usage }) => usage.inputTokens)).toEqual([100, 100]);
});
