import { expect, test } from 'vitest';
import { ConversationRegistry } from '../../src/conversation/registry.ts';

test('closing all waits for what is opening, survives a failure, and refuses what comes later', async () => {
  const registry = new ConversationRegistry();
  const closed = [];
  const open = (id, ready, close = async () => closed.push(id)) =>
    registry.inOrder(id, () => registry.add(async () => ({ coder: { id }, close, ready: await ready })));
  await open('broken', undefined, () => Promise.reject(new Error('disk full')));
  let finishSlow = () => {};
  void open('slow', new Promise((resolve) => (finishSlow = resolve)));
  await open('quick');

  const closing = registry.closeAll();
  await expect(open('late')).rejects.toThrow('stopping');
  finishSlow();
  await expect(closing).rejects.toThrow('disk full');
  expect(closed).toEqual(['quick', 'slow']);
});
