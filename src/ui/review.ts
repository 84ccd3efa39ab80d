/** Draws what the reviewer said and what it cost, for the closing lines of a comparison. */
import type { Attempt } from '../fleet/compare/compare.ts';
import { describeReview } from '../fleet/review/describe.ts';
import { oneLine } from './escape.ts';
import { formatCost } from './usage.ts';

export function renderReview({ review, verdict }: Pick<Attempt, 'review' | 'verdict'>): string[] {
  if (!review) return [];
  const { problem, partial, shown, costUsd, cached } = review;
  const cost = `Cost of the review: ${costUsd === null ? 'unknown' : formatCost(costUsd)}`;
  return [
    // The sentence for this verdict already gives the choice and its reason.
    ...(verdict === 'reviewed' ? [] : [describeReview(review)]),
    ...(problem?.output ? [`It printed: ${problem.output}`] : []),
    ...(problem?.hint ? [`hint: ${problem.hint}`] : []),
    ...(partial && !problem ? ['The reviewer was shown only part of the work, to save room.'] : []),
    ...(shown.length > 0
      ? [cached ? `${cost} (cached, so not spent again; --no-cache asks again)` : cost]
      : []),
  ].map(oneLine);
}
