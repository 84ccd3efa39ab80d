/**
 * A flag says that an attempt changed what is expected of the code. It may be right to, so it can still land by name.
 * Editing a test is no flag by itself: the test's original version is run on the attempt's code.
 */
import type { Place } from '../../base/env.ts';
import { listed } from '../../base/text/words.ts';
import type { Check } from '../../config/checks.ts';
import type { CheckResult } from '../checks/result.ts';
import { findCheckEdits } from '../checks/tampering/find.ts';
import { hasTestName } from '../checks/tampering/test-files.ts';
import type { SplitWork } from './split-work.ts';
import {
  disablesTests,
  hasMoved,
  isShellScript,
  losesOpeners,
  onlyInsertsTests,
  removesTests,
} from './test-lines.ts';

/** The flags that the lines of the change show, with nothing run. */
function flagsInLines({ tests, testEdits }: SplitWork): string[] {
  return tests.flatMap((file) => {
    const edit = testEdits.find(({ path }) => path === file.path);
    if (edit?.after === null) {
      // The loss of a fixture or a helper shows, if it matters, when the original tests are run.
      const heldTests = hasTestName(file.path) || isShellScript(file.path) || losesOpeners(file);
      return heldTests && !hasMoved(file, tests) ? `deletes ${file.path}` : [];
    }
    if (removesTests(file, tests)) return `removes a test from ${file.path}`;
    if (!disablesTests(file, edit?.before === null)) return [];
    return edit?.before === null
      ? `adds ${file.path}, which can stop other tests`
      : `disables a test in ${file.path}`;
  });
}

/** The existing test files of which the attempt did more than extend the list of tests. */
export function editedTests({ tests, testEdits }: SplitWork): string[] {
  const isExtended = (path: string) => tests.some((file) => file.path === path && onlyInsertsTests(file));
  return testEdits
    .filter(({ path, before, inline }) => before !== null && inline?.before !== '' && !isExtended(path))
    .map(({ path }) => path);
}

export type FlagSources = {
  /** The commit that the work would land on. */
  onto: string;
  checks: readonly Check[];
  /** Runs the checks on a tree. It is absent for an attempt that fails anyway. */
  run: ((tree: string) => Promise<CheckResult[]>) | undefined;
};

/** Gives the flags as phrases that follow the attempt's name, such as "deletes test/cart.test.js". */
export async function findFlags(at: Place, work: SplitWork, sources: FlagSources): Promise<string[]> {
  const commands = sources.checks.map(({ command }) => command);
  const flags = [...(await findCheckEdits(at, [sources.onto, work.tree], commands)), ...flagsInLines(work)];
  const edited = editedTests(work);
  if (flags.length > 0 || edited.length === 0 || !sources.run) return flags;
  const original = await sources.run(work.codeTree);
  if (original.every(({ passed }) => passed)) return [];
  return [`edits ${listed(edited, 3)}, and fails the original`];
}
