import { expect, test } from 'vitest';
import { MusterError, toError, toProblem } from '../../src/base/error.ts';

test("an error's outcome ends its message once, and can be changed as data", () => {
  const problem = toProblem(
    new MusterError('failed', 'No key.', { outcome: 'nothing-landed', hint: 'unlock it' }),
  );
  expect(problem).toEqual({
    kind: 'failed',
    message: 'No key. Nothing was landed.',
    reason: 'No key.',
    outcome: 'nothing-landed',
    hint: 'unlock it',
  });
  expect(toProblem(toError(problem))).toEqual(problem);
  expect(toError({ ...problem, outcome: 'nothing-pushed' }).message).toBe('No key. Nothing was pushed.');
});

test('an error with no outcome has only its message', () => {
  expect(toProblem(new MusterError('usage', 'No name.'))).toStrictEqual({
    kind: 'usage',
    message: 'No name.',
  });
});
