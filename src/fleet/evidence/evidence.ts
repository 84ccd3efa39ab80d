/**
 * This folder gathers what can be shown of each attempt by running the project's checks: whether it proves anything,
 * whose tests it passes, whether it changed what is expected, and how like the others it is. ../compare/ ranks by it.
 */
import { askGit, splitNul } from '../../git/git.ts';
import type { CheckResult } from '../checks/result.ts';
import { readBlob } from '../checks/tampering/check-scripts.ts';
import { isTestFile } from '../checks/tampering/test-files.ts';
import { type Agreement, agreementOf, tokensOf } from './agreement.ts';
import { type ChangeKind, kindOf } from './change-kind.ts';
import { type CrossRun, crossExamine, type Entrant, type Exempt } from './cross-examine.ts';
import { type Comparison, failedChecks } from './new-tests.ts';
import { addedLines } from './patch-files.ts';
import { answersTest, findShortcuts, type Shortcut, type SpecialCase } from './special-cases.ts';

export type Evidence = Agreement & {
  /** What the attempt changes. It is null if the attempt has no change that could be checked. */
  changes: ChangeKind | null;
  /** Whether the target passes the checks without any attempt. It is null if that was not found out. */
  targetPasses: boolean | null;
  /** The checks that the target fails and the attempt passes. */
  fixes: string[];
  /** How every attempt's new tests, its own included, fared on its code. Tests that pass on the target are left out. */
  tests: CrossRun[];
  /** Whether it passes a check or a test that the target fails. */
  proves: boolean;
  /** Its lines that answer a test's input with the value that the test expects. */
  specialCases: SpecialCase[];
};

export const NO_EVIDENCE: Evidence = {
  changes: null,
  targetPasses: null,
  fixes: [],
  tests: [],
  proves: false,
  specialCases: [],
  agreement: null,
  agreesWith: [],
};

/** `onTarget` is what the checks gave for the target alone, on this attempt's machine. */
export type Examined = Entrant & { isFinished: boolean; onTarget: CheckResult[] };

const MOST_SHORTCUTS = 20;
const MOST_TEST_FILES = 10;

/** The target's test files that hold one of a shortcut's inputs. */
async function readTestsWith({ at, tree }: Comparison, { inputs }: Shortcut): Promise<string[]> {
  const patterns = inputs.flatMap((input) => ['-e', input]);
  const found = await askGit(at, [
    'grep',
    '-l',
    '-z',
    '-I',
    '-F',
    '--full-name',
    '--no-color',
    ...patterns,
    tree,
    '--',
  ]);
  const files = splitNul(found ?? '').map((entry) => entry.slice(tree.length + 1));
  return Promise.all(
    files
      .filter(isTestFile)
      .slice(0, MOST_TEST_FILES)
      .map((file) => readBlob(at, tree, file)),
  );
}

async function findSpecialCases(comparison: Comparison, { work }: Entrant, newTests: string[]) {
  const found: SpecialCase[] = [];
  for (const shortcut of findShortcuts(work.rest).slice(0, MOST_SHORTCUTS)) {
    const tests = [...newTests, ...(await readTestsWith(comparison, shortcut))];
    const { file, line, text } = shortcut;
    if (tests.some((test) => answersTest(shortcut, test))) found.push({ file, line, text });
  }
  return found;
}

/** Gives the evidence for each attempt, by name. */
export async function gatherEvidence(
  comparison: Comparison,
  attempts: readonly Examined[],
  exempt: Exempt,
  onProgress: (done: number, total: number) => void,
): Promise<Map<string, Evidence>> {
  const crossRuns = await crossExamine(comparison, attempts, exempt, onProgress);
  const newTests = attempts
    .flatMap(({ work }) => work.tests)
    .map((file) =>
      addedLines(file)
        .map(({ text }) => text)
        .join('\n'),
    );
  const voters = attempts
    .filter(({ passed, isFlagged, isFinished }) => passed && !isFlagged && isFinished)
    .map(({ agent, work }) => ({ name: agent.name, tokens: tokensOf(work), tree: work.tree }));

  const evidence = new Map<string, Evidence>();
  for (const attempt of attempts) {
    const { agent, work, passed, isFlagged, onTarget } = attempt;
    const tests = crossRuns.get(agent.name) ?? [];
    // A flagged attempt may pass a failing check only because it changed that check.
    const fixes = passed && !isFlagged ? failedChecks(onTarget) : [];
    const voter = voters.find(({ name }) => name === agent.name);
    const isKnown = onTarget.length > 0 && !onTarget.some(({ inconclusive }) => inconclusive);
    evidence.set(agent.name, {
      changes: kindOf(work),
      targetPasses: isKnown ? onTarget.every((result) => result.passed) : null,
      fixes,
      tests,
      proves: fixes.length > 0 || tests.some((run) => run.result === 'pass' && run.failsOnTarget),
      specialCases: await findSpecialCases(comparison, attempt, newTests),
      ...(voter ? agreementOf(voter, voters) : { agreement: null, agreesWith: [] }),
    });
  }
  return evidence;
}
