import type { Attempt } from '../../../fleet/compare/compare.ts';
import { describeStanding, isWinner } from '../../../fleet/compare/standing.ts';
import { oneLine } from '../../../ui/escape.ts';
import { renderReview } from '../../../ui/review.ts';
import type { RunView } from '../../api/results.ts';
import { Outdated } from '../agent/outdated.tsx';
import { Notice } from '../ui/notice.tsx';
import { Since } from '../ui/since.tsx';
import { TestMatrix } from './test-matrix.tsx';

function Advice({ first }: { first: Attempt }) {
  if (first.failsLikeTarget)
    return (
      <>
        Each fails just as {first.into} does, so the check is probably at fault. It may need{' '}
        <code>setup:</code> in muster.yaml.
      </>
    );
  if (isWinner(first) || first.reason === null) return null;
  return <>Read the diffs and pick one yourself, or ask each for a test that fails without its change.</>;
}

/** Shows a ranking's verdict with its evidence, or else why it no longer holds. */
export function Verdict({ judgement }: { judgement: NonNullable<RunView['judgement']> }) {
  const { attempts, at, check, changes } = judgement;
  const [first] = attempts;
  if (!first) return null;
  const sentence = (
    <>
      <b>Verdict: {first.verdict}.</b> {oneLine(describeStanding(first))}
    </>
  );
  if (changes.length > 0) {
    return (
      <Outdated what="ranking" at={at} changes={changes}>
        <p>{sentence}</p>
        <TestMatrix attempts={attempts} />
      </Outdated>
    );
  }
  return (
    <>
      <Notice tone={isWinner(first) ? 'accent' : 'warn'}>
        <p>
          {sentence} <Advice first={first} />
        </p>
        {first.review && <p>{renderReview(first).join('\n')}</p>}
        <p class="muted small">
          Ranked <Since at={at} /> ago on top of {oneLine(first.into)}
          {check && (
            <>
              , by <code>{check}</code>
            </>
          )}
          .
        </p>
      </Notice>
      <TestMatrix key={at} attempts={attempts} />
    </>
  );
}
