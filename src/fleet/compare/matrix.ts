/** The rows and columns of the table of whose tests pass on whose code. The web page imports this file too. */
import { listed } from '../../base/text/words.ts';
import type { CrossRun } from '../evidence/cross-examine.ts';
import type { Attempt } from './judge.ts';

/** The attempts on whose code any set of tests has a result. */
export const matrixRows = (attempts: readonly Attempt[]) =>
  attempts.filter(({ evidence }) => evidence.tests.some(({ result }) => result !== 'not-run'));

/** An author with several sets of tests has a column for each, told apart by their files. */
export function titleOfSet({ author, files }: CrossRun, sets: readonly CrossRun[]): string {
  const isOnlySet = sets.filter((set) => set.author === author).length === 1;
  const names = files.map((file) => file.slice(file.lastIndexOf('/') + 1));
  return `${author}'s ${isOnlySet ? 'tests' : listed(names, 1)}`;
}
