/** The sentence that says who is first and why. The web page imports this file, so it needs nothing of Node. */
import { withoutFullStop } from '../../base/text/words.ts';
import type { Attempt } from './judge.ts';

/** Whether the evidence is enough to land this attempt without a person choosing it. */
export const isWinner = ({ verdict }: Pick<Attempt, 'verdict'>) =>
  verdict !== null && verdict !== 'undecided';

export function describeStanding(first: Pick<Attempt, 'name' | 'verdict' | 'reason'>): string {
  if (first.reason === null) return 'No attempt passes and can land.';
  return `${first.name} is first${isWinner(first) ? ':' : ', but'} ${withoutFullStop(first.reason)}.`;
}
