/** Finds which of an attempt's new tests fail on the target's code. Only those can tell a fix from no fix. */

import type { Place } from '../../base/env.ts';
import type { Check } from '../../config/checks.ts';
import type { Agent } from '../../state/record.ts';
import type { CheckResult } from '../checks/result.ts';
import type { Probe, Selection } from '../checks/run-checks.ts';
import { hasTestName } from '../checks/tampering/test-files.ts';
import { canSelect, takesFiles } from '../checks/test-selection.ts';
import { type SplitWork, type TestEdit, withTests } from './split-work.ts';
import { addsTests } from './test-lines.ts';

/** What all the runs of one comparison share. `onto` is the target's commit, and `tree` its tree. */
export type Comparison = {
  at: Place;
  onto: string;
  tree: string;
  checks: readonly Check[];
  probe: Probe;
  /** Gives the whole prompt of an attempt's agent. */
  taskOf(agent: Agent): string;
};

/** The tests that one attempt added to some files. A check's exit code can't tell the tests in a file apart. */
export type TestSet = {
  files: string[];
  /** The changes to those files, and to the fixtures and helpers that they may need. */
  edits: TestEdit[];
  /** The checks that notice these tests. */
  selection: Selection;
  /** False if the target fails those checks anyway, so that the tests' own part in that is unknown. */
  failsOnTarget: boolean;
  /** The run in which these tests were tried on the target's code. */
  onTarget: { tree: string; selection: Selection; results: CheckResult[] };
};

/** Each set costs a run on the target and one on every rival, so further files share a set. */
const MOST_SETS = 3;

function groupTests({ tests, testEdits }: SplitWork): Pick<TestSet, 'files' | 'edits'>[] {
  const holdsTests = ({ path, after, inline }: TestEdit) =>
    after !== null &&
    (inline !== undefined ||
      hasTestName(path) ||
      tests.some((file) => file.path === path && addsTests(file)));
  const support = testEdits.filter((edit) => !holdsTests(edit));
  const own = testEdits.filter(holdsTests);
  // New cases in a data file or a snapshot are tests too.
  if (own.length === 0) {
    const files = support.filter(({ after }) => after !== null).map(({ path }) => path);
    return files.length > 0 ? [{ files, edits: support }] : [];
  }
  return Array.from({ length: Math.min(own.length, MOST_SETS) }, (_, set) => {
    const members = own.filter((_, index) => index % MOST_SETS === set);
    return { files: members.map(({ path }) => path), edits: [...members, ...support] };
  });
}

export const failedChecks = (results: readonly CheckResult[]) =>
  results.filter(({ passed, inconclusive }) => !passed && !inconclusive).map(({ name }) => name);

export async function findTestSets(
  comparison: Comparison,
  agent: Agent,
  work: SplitWork,
): Promise<TestSet[]> {
  const { at, onto, probe } = comparison;
  const selective = comparison.checks.filter(takesFiles);

  async function tryOnTarget(group: Pick<TestSet, 'files' | 'edits'>): Promise<TestSet[]> {
    const isSelective = selective.length > 0 && canSelect(group.files) && group.files.every(isRunnable);
    const tried = isSelective ? { checks: selective, files: group.files } : { checks: comparison.checks };
    const tree = await withTests(at, comparison.tree, group.edits);
    const [without, withThem] = await Promise.all([
      probe(agent, comparison.tree, onto),
      probe(agent, tree, onto, tried),
    ]);
    const failed = failedChecks(withThem);
    const newlyFailed = failed.filter((name) => !failedChecks(without).includes(name));
    const telling = newlyFailed.length > 0 ? newlyFailed : failed;
    const checks = tried.checks.filter(({ name }) => telling.includes(name));
    if (checks.length === 0) return [];
    const failsOnTarget = isSelective || newlyFailed.length > 0;
    return [
      {
        ...group,
        selection: { ...tried, checks },
        failsOnTarget,
        onTarget: { tree, selection: tried, results: withThem },
      },
    ];
  }

  function isRunnable(file: string): boolean {
    return hasTestName(file) || work.tests.some((each) => each.path === file && addsTests(each));
  }

  return (await Promise.all(groupTests(work).map(tryOnTarget))).flat();
}
