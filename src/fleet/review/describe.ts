/** The sentence that says what came of a review. It holds the reviewer's own words, so a front end must escape it. */
import { listed, withoutFullStop } from '../../base/text/words.ts';
import type { Review } from './review.ts';

export function describeReview({ outcome, choice, reason, shown, problem }: Review): string {
  const why = withoutFullStop(reason ?? '');
  switch (outcome) {
    case 'chosen':
      return `The reviewer chose ${choice} from ${listed(shown, 6)}: ${why}.`;
    case 'none':
      return `The reviewer finds none of ${listed(shown, 6)} right: ${why}.`;
    case 'split':
      return `The reviewer's answer was split, which decides nothing: ${why}.`;
    case 'failed':
      return `The reviewer failed, which decides nothing. ${problem?.message}`;
  }
}
