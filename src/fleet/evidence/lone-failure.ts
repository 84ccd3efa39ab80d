/** A check can fail by chance, so a proof that rests on one failed run must be seen to fail a second time. */
import type { Agent } from '../../state/record.ts';
import type { Selection } from '../checks/run-checks.ts';
import type { Evidence, Examined } from './evidence.ts';
import { type Comparison, failedChecks } from './new-tests.ts';

/** A run that failed on the target's code, and how many rivals fail in the same way. */
type Failure = { agent: Agent; tree: string; selection: Selection; rivals: number };

export type Contender = { examined: Examined; evidence: Evidence };

function failuresBehindProof(
  comparison: Comparison,
  leader: Contender,
  all: readonly Contender[],
): Failure[] {
  const { fixes, tests } = leader.evidence;
  const ofTests = tests.flatMap(({ result, failsOnTarget, author, files }, index) => {
    const owner = all.find(({ examined }) => examined.agent.name === author)?.examined;
    const set = owner?.sets.find((each) => each.files === files);
    if (result !== 'pass' || !failsOnTarget || !owner || !set) return [];
    const rivals = all.filter(({ evidence }) => evidence.tests[index]?.result === 'fail').length;
    return { agent: owner.agent, ...set.onTarget, rivals };
  });
  if (fixes.length === 0) return ofTests;
  const rivals = all.filter(({ examined }) => !examined.passed).length;
  const { tree, checks } = comparison;
  return [{ agent: leader.examined.agent, tree, selection: { checks }, rivals }, ...ofTests];
}

/**
 * If one failed run is all that proves the leader, this repeats that run, and says whether fewer checks have now
 * failed. The probe remembers the new result, so the attempts must then be judged again.
 */
export async function overturnsLoneFailure(
  comparison: Comparison,
  leader: Contender,
  all: readonly Contender[],
): Promise<boolean> {
  const [failure, ...others] = failuresBehindProof(comparison, leader, all);
  if (!failure || others.length > 0 || failure.rivals > 0) return false;
  const { probe, onto } = comparison;
  const { agent, tree, selection } = failure;
  const first = await probe(agent, tree, onto, selection);
  // A cached result lands nothing, and `pick` will run it afresh.
  if (first.some(({ cached }) => cached)) return false;
  const second = await probe(agent, tree, onto, { ...selection, isRepeat: true });
  return failedChecks(second).length < failedChecks(first).length;
}
