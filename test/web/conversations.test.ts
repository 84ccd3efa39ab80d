import { expect, onTestFinished, test, vi } from 'vitest';
import { isLocked } from '../../src/base/lock.ts';
import { holdConversations, UNWATCHED_MS } from '../../src/web/api/conversations.ts';
import { coderScene } from '../support/coder.ts';
import { startWeb } from '../support/web.ts';

test('a conversation that is idle and not shown is let go', async () => {
  const { box, repo } = await coderScene([]);
  const conversations = holdConversations(box.context());
  onTestFinished(() => conversations.closeAll());
  const timers = vi.spyOn(globalThis, 'setTimeout');
  const id = await conversations.open({ cwd: repo.dir });
  const [elapse] = timers.mock.calls.findLast(([, ms]) => ms === UNWATCHED_MS);
  timers.mockRestore();
  const isHeld = () => isLocked(box.paths.lock(`conversation-${id}`));
  expect(isHeld()).toBe(true);
  elapse();
  await expect.poll(isHeld).toBe(false);
});

test('a slash command reaches no model, and Close waits for the turn', async () => {
  const { box, model } = await coderScene([{ text: 'thinking', hang: true }]);
  const web = await startWeb(box);
  const ask = async (name, input) => (await web.post(name, { input })).json();
  const { result: id } = await ask('openConversation', { folder: '.' });
  const steer = (request) => ask('steerConversation', { id, request });
  expect((await steer({ type: 'prompt', text: '/key openai x' })).problem.message).toMatch('terminal chat');
  await steer({ type: 'prompt', text: 'go' });
  await expect.poll(() => model.requests.at(-1)?.messages.map(({ text }) => text)).toEqual(['go']);
  expect((await ask('closeConversation', { id })).problem.message).toMatch('A turn is running');
  await steer({ type: 'cancel' });
  await expect.poll(() => ask('closeConversation', { id })).not.toHaveProperty('problem');
  expect(isLocked(box.paths.lock(`conversation-${id}`))).toBe(false);
});
