import { expect, onTestFinished, test } from 'vitest';
import { converse, testServer } from './support/common-tests.ts';
import { startLlamaServer } from './support/servers.ts';

testServer(startLlamaServer);

test('with a template that has no tools, a call that comes as text fails the turn and is not run', async () => {
  const plain = await startLlamaServer('plain');
  onTestFinished(plain.stop);
  const { prompt, results } = await converse(plain);
  expect((await prompt('Read it.')).problem).toMatchObject({
    hint: expect.stringContaining('a model that can call tools'),
  });
  expect(results()).toEqual([]);
});
