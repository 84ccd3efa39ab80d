import { expect, test } from 'vitest';
import { listModels } from '../../src/coder/models/list.ts';
import { scratchRuntime } from '../support/open-model.ts';
import { converse, testServer } from './support/common-tests.ts';
import { startOllama } from './support/servers.ts';

const server = testServer(startOllama);

test("the newest model can't call tools, which the list and a turn both say", async () => {
  const listed = await listModels(scratchRuntime(server.env), { all: true });
  expect(listed.filter(({ provider }) => provider === 'ollama')).toMatchObject([
    { id: 'ollama/plain:latest', status: 'no tools' },
    { id: 'ollama/tiny:latest', status: 'ready' },
  ]);
  const { prompt } = await converse(server, { model: 'ollama/plain' });
  expect((await prompt('Read it.')).problem).toMatchObject({
    message: expect.stringContaining('does not support tools'),
    hint: expect.stringContaining('a model that can call tools'),
  });
});
