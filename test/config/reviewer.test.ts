import { expect, test } from 'vitest';
import { reviewer } from '../../src/config/reviewer.ts';

test('a reviewer is a model or a command, and never both', () => {
  expect(reviewer.parse({ model: 'openai/gpt-5' })).toEqual({ model: 'openai/gpt-5' });
  expect(reviewer.parse({ command: 'claude -p', timeout: '1m' })).toEqual({
    command: 'claude -p',
    timeoutMs: 60_000,
  });
  for (const bad of [{}, 'claude -p', { timeout: '1m' }, { model: 'openai/gpt-5', command: 'claude -p' }])
    expect(reviewer.safeParse(bad).error?.message).toContain('must be either');
});
