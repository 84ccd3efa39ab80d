/**
 * Trials that check one tree after another, so that setup is paid for once a job and not once a run. Their results
 * rank attempts. The check that lets work land always has a trial that nothing has run in before.
 */
import fs from 'node:fs';
import path from 'node:path';
import type { Check } from '../../config/checks.ts';
import { type Edit, listEdits } from '../../git/edits.ts';
import { git, splitNul } from '../../git/git.ts';
import { treeOf } from '../../git/refs.ts';
import { removeFiles } from '../../worktree/remove-files.ts';
import { isSparse } from '../../worktree/sparse.ts';
import { writeTreeWith } from '../../worktree/trees.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import type { Context } from '../context.ts';
import { touchesInputs } from '../pool/setup-reuse.ts';
import { type SetupReads, watchSetupReads } from '../workspace/setup-reads.ts';
import { confirmTrial, type WorkspaceSettings, withTrial } from '../workspace/trial.ts';
import {
  type Checked,
  recordTrackedFiles,
  resetTrackedFiles,
  runChecksIn,
  settleChecks,
} from './in-trial.ts';

type SharedTrial = {
  worktree: Worktree;
  /** The commit that setup ran on. */
  commit: string;
  /** The tracked files as setup left them. */
  prepared: string;
  /** Whether setup left the tracked files as the commit has them. */
  isPristine: boolean;
  /** The untracked paths that copying and setup made. */
  provided: Set<string>;
  dependsOn: SetupReads;
  /** Runs the teardown and removes the trial. */
  close(): Promise<void>;
};

const SUBMODULE_MODE = '160000';

const listUntracked = async (worktree: Worktree) =>
  splitNul(await git(worktree, ['ls-files', '-z', '--others', '--directory']));

/** Makes a trial that stays until it is closed. */
function openTrial(ctx: Context, settings: WorkspaceSettings, commit: string): Promise<SharedTrial> {
  return new Promise((resolve, reject) => {
    let findReads: () => SetupReads = () => () => true;
    const beforeSetup = async (worktree: Worktree) => {
      findReads = await watchSetupReads(worktree, settings.config.setup ?? []);
    };
    const stayOpen = async (worktree: Worktree) => {
      // This comes first, because git reads the files too.
      const dependsOn = findReads();
      const prepared = await recordTrackedFiles(worktree);
      const isPristine = prepared === (await treeOf(worktree, commit));
      const provided = new Set(await listUntracked(worktree));
      await new Promise<void>((release) => {
        const close = () => {
          release();
          return closed;
        };
        resolve({ worktree, commit, prepared, isPristine, provided, dependsOn, close });
      });
    };
    const closed = withTrial(ctx, settings, commit, stayOpen, beforeSetup);
    closed.catch(reject);
  });
}

/** How `commit` differs from the one that the trial was set up on, if its setup is good for that commit too. */
async function editsIfSuitable(
  trial: SharedTrial,
  { config }: WorkspaceSettings,
  commit: string,
): Promise<Edit[] | undefined> {
  if (isSparse(trial.worktree)) return undefined;
  const edits = await listEdits(trial.worktree, [trial.commit, commit], ['--no-renames']);
  if (edits.some(({ before, after }) => (after ?? before)?.mode === SUBMODULE_MODE)) return undefined;
  const changed = edits.map((edit) => edit.path);
  if (!config.setup?.length) return edits;
  const needsSetup =
    changed.some(trial.dependsOn) || (await touchesInputs(changed, config.setup, config.setupInputs));
  return needsSetup ? undefined : edits;
}

/**
 * Deletes what earlier checks left. Python, for one, would reuse a compiled file whose source has the same size and
 * second. A folder that is tagged as a cache, like Cargo's, stays: its tool knows when it is out of date.
 */
async function removeLeftovers({ worktree, provided }: SharedTrial): Promise<void> {
  const leftovers = (await listUntracked(worktree)).filter((entry) => {
    const file = path.join(worktree.cwd, entry);
    const holdsProvided = entry.endsWith('/') && [...provided].some((each) => each.startsWith(entry));
    const isProvided = [...provided].some(
      (each) => entry === each || (each.endsWith('/') && entry.startsWith(each)),
    );
    return !isProvided && !holdsProvided && !fs.existsSync(path.join(file, 'CACHEDIR.TAG'));
  });
  await removeFiles(worktree, leftovers);
}

/** Gives the trial the files of `commit`, with what setup did to them. Returns a tree or commit that holds them. */
async function switchTo(trial: SharedTrial, commit: string, edits: Edit[]): Promise<string> {
  const { worktree } = trial;
  const entries = edits.map((edit) => ({ path: edit.path, version: edit.after }));
  const prepared = trial.isPristine ? commit : await writeTreeWith(worktree, trial.prepared, entries);
  await resetTrackedFiles(worktree, prepared);
  await git(worktree, ['update-ref', '--no-deref', 'HEAD', commit]);
  await removeLeftovers(trial);
  return prepared;
}

/** The caller bounds how many runs go on at once, and there are never more trials than that. */
export function openSharedTrials(ctx: Context, settings: WorkspaceSettings, most: number) {
  const idle: SharedTrial[] = [];
  const open = new Set<SharedTrial>();
  let opening = 0;

  async function takeSuitable(commit: string) {
    const unsuitable = new Set<SharedTrial>();
    for (;;) {
      const trial = idle.find((each) => !unsuitable.has(each));
      if (!trial) return undefined;
      // A trial is taken before it is examined, so that two runs never wait on the same one and miss another.
      idle.splice(idle.indexOf(trial), 1);
      const edits = await editsIfSuitable(trial, settings, commit);
      if (edits) return { trial, prepared: await switchTo(trial, commit, edits), isFresh: false };
      unsuitable.add(trial);
      idle.push(trial);
    }
  }

  async function close(trial: SharedTrial): Promise<void> {
    open.delete(trial);
    await trial.close();
  }

  async function takeNew(commit: string) {
    const unsuitable = open.size + opening >= most ? idle.shift() : undefined;
    opening++;
    try {
      if (unsuitable) await close(unsuitable);
      const trial = await openTrial(ctx, settings, commit);
      open.add(trial);
      return { trial, prepared: trial.prepared, isFresh: true };
    } finally {
      opening--;
    }
  }

  return {
    /** `isFresh` says that nothing had run in the trial before, so the result is as good as any. */
    run: (checks: Check[], commit: string): Promise<Checked & { isFresh?: boolean }> =>
      settleChecks(ctx, async () => {
        const { trial, prepared, isFresh } = (await takeSuitable(commit)) ?? (await takeNew(commit));
        let isReusable = false;
        try {
          const checked = await runChecksIn(ctx, trial.worktree, settings, checks, prepared);
          confirmTrial(ctx, trial.worktree);
          // A check that was cut off may have left the trial in any state.
          isReusable = checked.isFinal;
          return { ...checked, isFresh };
        } finally {
          if (isReusable) idle.push(trial);
          else await close(trial);
        }
      }),
    closeAll: () => Promise.all([...open].map(close)),
  };
}
