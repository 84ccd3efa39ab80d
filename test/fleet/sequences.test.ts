import { test } from 'vitest';
import { playAtRandom } from '../support/sequences/play.ts';

test('a random sequence of commands loses no work', () => playAtRandom(1, 20));
