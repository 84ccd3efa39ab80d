import { expect, test } from 'vitest';
import { adviser } from '../../src/config/adviser.ts';

test('a reviewer is a model or a command, and never both', () => {
  expect(adviser.parse({ model: 'openai/gpt-5' })).toEqual({ model: 'openai/gpt-5' });
  expect(adviser.parse({ command: 'claude -p', timeout: '1m' })).toEqual({
    command: 'claude -p',
    timeoutMs: 60_000,
  });
  for (const bad of [{}, 'claude -p', { timeout: '1m' }, { model: 'openai/gpt-5', command: 'claude -p' }])
    expect(adviser.safeParse(bad).error?.message).toContain('must be either');
});
