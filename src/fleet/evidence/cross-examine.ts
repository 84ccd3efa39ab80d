/** Runs each attempt's new tests on the other attempts' code. */
import { lastLines } from '../../base/text/words.ts';
import { mergeTrees } from '../../git/merge.ts';
import type { Agent } from '../../state/record.ts';
import type { CheckResult } from '../checks/result.ts';
import { kindOf } from './change-kind.ts';
import { type Comparison, failedChecks, type TestSet } from './new-tests.ts';
import { findPrivateNames, namesAddedBy, namesBehindFailure } from './private-names.ts';
import { type SplitWork, withTests } from './split-work.ts';

/** An attempt that has been checked by itself. */
export type Entrant = { agent: Agent; work: SplitWork; passed: boolean; isFlagged: boolean; sets: TestSet[] };

/** How one set of tests fared on one attempt's code. */
export type CrossRun = {
  author: string;
  files: string[];
  /** False if the target fails the check anyway, so that it is not known to fail these very tests. */
  failsOnTarget: boolean;
  /**
   * `unfit` is a failure for want of the author's private `names`. `no-code` was not run, because this attempt leaves
   * the code as the target has it. `not-run` is for a run that couldn't change the winner, be made, or be afforded.
   */
  result: 'pass' | 'fail' | 'unfit' | 'no-code' | 'not-run';
  names?: string[];
  /** The end of what the run printed. An attempt's own checks may stand for the run of its own tests. */
  output?: string;
  /** The end of what these tests printed on the target's code. Only their author's own run has this. */
  targetOutput?: string;
};

type Result = Pick<CrossRun, 'result' | 'names' | 'output'>;

type Exam = { author: Entrant; set: TestSet; privateNames(): Promise<string[]> };

/** Cross-runs grow with the square of the batch. Past this many, further sets are run only on their author's code, and as `Exempt` says. */
export const MOST_CROSS_RUNS = 60;

/** The cap does not apply to the attempts with these trees, nor to the sets of tests at these positions. */
export type Exempt = { trees: Set<string>; sets: Set<number> };

const OUTPUT_LINES = 40;

/** What the checks that failed printed, or what all of them did if none failed. */
function printedBy(results: readonly CheckResult[]): string {
  const failed = results.filter(({ passed }) => !passed);
  return (failed.length > 0 ? failed : results).map(({ output }) => output).join('\n');
}

/** Gives the result where it is known without a run. */
function foregoneResult({ author, set }: Exam, entrant: Entrant): Result | undefined {
  if (!entrant.passed) return { result: 'not-run' };
  // Its own check has just run these very tests on this very code.
  if (entrant === author)
    return author.sets.length === 1 && !set.selection.files ? { result: 'pass' } : undefined;
  return kindOf(entrant.work) !== 'code' && kindOf(author.work) === 'code'
    ? { result: 'no-code' }
    : undefined;
}

/** The entrant's code with the set's tests. A flagged entrant fails the original tests, so it keeps its own too. */
async function treeFor({ at, onto, tree }: Comparison, { author, set }: Exam, entrant: Entrant) {
  if (!entrant.isFlagged) return withTests(at, entrant.work.codeTree, set.edits);
  if (entrant === author) return entrant.work.tree;
  const theirs = await withTests(at, tree, set.edits);
  const merged = await mergeTrees(at, { base: onto, ours: entrant.work.tree, theirs });
  return merged.conflicts.length === 0 ? merged.tree : undefined;
}

async function runExam(comparison: Comparison, exam: Exam, entrant: Entrant): Promise<Result> {
  const tree = await treeFor(comparison, exam, entrant);
  if (!tree) return { result: 'not-run' };
  const results = await comparison.probe(entrant.agent, tree, comparison.onto, exam.set.selection);
  const printed = printedBy(results);
  const output = lastLines(printed, OUTPUT_LINES);
  if (results.every(({ passed }) => passed)) return { result: 'pass', output };
  if (failedChecks(results).length === 0) return { result: 'not-run' };

  const names = namesBehindFailure(await exam.privateNames(), {
    tests: exam.author.work.tests.filter(({ path }) => exam.set.edits.some((edit) => edit.path === path)),
    rivalNames: namesAddedBy(entrant.work.rest),
    output: printed,
  });
  return names.length > 0 ? { result: 'unfit', names, output } : { result: 'fail', output };
}

function examsOf({ at, tree, taskOf }: Comparison, author: Entrant): Exam[] {
  const { agent, work } = author;
  let names: Promise<string[]> | undefined;
  const privateNames = () => {
    names ??= findPrivateNames(at, tree, { task: taskOf(agent), code: work.rest, tests: work.tests });
    return names;
  };
  return author.sets.map((set) => ({ author, set, privateNames }));
}

/** Gives each entrant, by name, one result for every set of tests. */
export async function crossExamine(
  comparison: Comparison,
  entrants: readonly Entrant[],
  exempt: Exempt,
  onProgress: (done: number, total: number) => void,
): Promise<Map<string, CrossRun[]>> {
  // Identical attempts have identical tests, which count once. Those of passing attempts are likelier to be right.
  const exams = entrants
    .filter((entrant) => entrants.find(({ work }) => work.tree === entrant.work.tree) === entrant)
    .toSorted((a, b) => Number(b.passed) - Number(a.passed))
    .flatMap((author) => examsOf(comparison, author));
  const distinctCode = new Set(entrants.filter(({ passed }) => passed).map(({ work }) => work.codeTree));
  const affordable = Math.max(1, Math.floor(MOST_CROSS_RUNS / Math.max(1, distinctCode.size)));
  let total = 0;
  let done = 0;

  async function resultOf(exam: Exam, index: number, entrant: Entrant): Promise<CrossRun> {
    const { author, set } = exam;
    const about = {
      author: author.agent.name,
      files: set.files,
      failsOnTarget: set.failsOnTarget,
      ...(entrant === author && { targetOutput: lastLines(printedBy(set.onTarget.results), OUTPUT_LINES) }),
    };
    const asRun = entrant.work.tree === author.work.tree ? author : entrant;
    const foregone = foregoneResult(exam, asRun);
    if (foregone) return { ...about, ...foregone };
    const isOwed = asRun === author || exempt.trees.has(entrant.work.tree) || exempt.sets.has(index);
    if (index >= affordable && !isOwed) return { ...about, result: 'not-run' };
    total++;
    const result = await runExam(comparison, exam, asRun);
    onProgress(++done, total);
    return { ...about, ...result };
  }

  const rows = entrants.map(async (entrant) => {
    const row = await Promise.all(exams.map((exam, index) => resultOf(exam, index, entrant)));
    return [entrant.agent.name, row] as const;
  });
  return new Map(await Promise.all(rows));
}
