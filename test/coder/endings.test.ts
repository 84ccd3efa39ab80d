import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { hasFailed } from '../../src/coder/endings.ts';
import { itemsOf } from '../../src/coder/view-items.ts';
import { coderScene } from '../support/coder.ts';

test('stored endings are shown to the user and never to the model, and go with a message that is dropped', async () => {
  const { box, model, open } = await coderScene([{ text: 'done' }]);
  const fixture = fs.readFileSync(
    path.join(import.meta.dirname, '../fixtures/conversation-v1-endings.jsonl'),
    'utf8',
  );
  const log = path.join(box.paths.project(box.repo.dir), 'conversations/c1.jsonl');
  box.repo.write({ [log]: fixture.replace('/home/user/shop', box.repo.dir) });
  const coder = await open({ resume: 'c1' });
  const firstTurn = [
    { text: 'Add a coupon' },
    { state: 'denied', output: 'The answer was no, so it was not run.' },
    { type: 'assistant', text: 'Then I will' },
    { text: 'Cancelled.', isError: false },
    { text: expect.stringContaining('not sent:\nAnd test it') },
  ];
  const error = { text: 'openai/scripted answered 401.', isError: true };
  expect(itemsOf(coder.thread)).toMatchObject([...firstTurn, { text: 'Go on' }, error]);
  expect(hasFailed(coder.thread)).toBe(true);

  await coder.retry(async () => 'deny');
  expect(hasFailed(coder.thread)).toBe(false);
  expect(JSON.stringify(model.requests[0].body)).not.toMatch(
    /Then I will|And test it|answered 401|answer was no/,
  );
  await coder.truncate('m4');
  expect(itemsOf(coder.thread)).toMatchObject(firstTurn);
});
