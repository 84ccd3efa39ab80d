/** Choosing the commit from which agents start, by `--base`, `--branch`, `--pr` and `--dirty`. */

import path from 'node:path';
import { MusterError } from '../../base/error.ts';
import { removeAll, uniqueId } from '../../base/files.ts';
import { nearest } from '../../base/text/words.ts';
import { writeInternalCommit } from '../../git/commits.ts';
import { git, splitLines } from '../../git/git.ts';
import {
  branchRef,
  fullBranchRef,
  listRefs,
  mergeBases,
  resolveCommit,
  shortId,
  shortRef,
} from '../../git/refs.ts';
import { readSetting } from '../../git/repository.ts';
import { adminDirAt, listCheckouts } from '../../git/worktrees.ts';
import type { Pull } from '../../state/record.ts';
import { findFaults } from '../../worktree/content/faults.ts';
import { describeUnwanted } from '../../worktree/content/unwanted.ts';
import { writeWorkTree } from '../../worktree/measure.ts';
import { isDirty, surveyWorktree } from '../../worktree/survey.ts';
import type { Context } from '../context.ts';
import { type Project, requireFiles } from '../project.ts';

/** Where a batch starts. */
export type Base = {
  label: string;
  commit: string;
  ref?: string | undefined;
  /** The user's own branch to go on with. All that it has beyond `commit` counts as the agent's work. */
  branch?: string | undefined;
  /** `commit` holds the user's uncommitted changes. */
  dirty?: boolean | undefined;
  /** Where the agent's branch is to be put, if it starts with commits beyond `commit` that it doesn't have yet. */
  tip?: string | undefined;
  /** Where `branch` is until it is put at `tip`, if it exists. */
  formerTip?: string | undefined;
  /** The user's own worktree to go on in. */
  folder?: string | undefined;
  pull?: Pull | undefined;
};

type Choice = {
  base?: string | undefined;
  branch?: string | undefined;
  dirty?: boolean;
  pr?: string | undefined;
};

async function knownBranches(project: Project): Promise<string[]> {
  return [...(await listRefs(project, 'refs/heads', 'refs/remotes')).keys()].map(shortRef);
}

async function resolveBase(project: Project, revision: string | undefined): Promise<Base> {
  // As with git switch, a branch wins over a tag of the same name.
  const tip = revision && (await listRefs(project, branchRef(revision))).get(branchRef(revision));
  if (tip) return { commit: tip, ref: branchRef(revision), label: revision };
  const wanted = revision ?? 'HEAD';
  const [commit, ref] = await Promise.all([resolveCommit(project, wanted), fullBranchRef(project, wanted)]);
  if (commit) return { commit, ref, label: ref ? shortRef(ref) : (revision ?? shortId(commit)) };
  if (revision === undefined) {
    throw new MusterError('usage', 'There is no commit here yet for agents to start from.', {
      hint: 'commit first: git add -A && git commit',
    });
  }
  const known = await knownBranches(project);
  const match = known.find((name) => name.endsWith(`/${revision}`)) ?? nearest(revision, known);
  throw new MusterError('usage', `The base "${revision}" is no branch, tag or commit of this repository.`, {
    hint: match ? `did you mean ${match}?` : 'list the branches: git branch -a',
  });
}

async function continueBranch(project: Project, base: Base, branch: string): Promise<Base> {
  const tip = (await listRefs(project, 'refs/heads')).get(branchRef(branch));
  if (!tip) {
    const known = await knownBranches(project);
    const remote = known.find((name) => name.endsWith(`/${branch}`));
    const match = nearest(branch, known);
    const hint = remote
      ? `make it a local branch first: git branch ${branch} ${remote}`
      : match && `did you mean ${match}?`;
    throw new MusterError('usage', `There is no local branch ${branch}.`, {
      hint: hint ?? 'list the branches: git branch',
    });
  }
  const user = (await listCheckouts(project)).find((checkout) => checkout.branch === branch);
  if (user) {
    throw new MusterError(
      'usage',
      `${branch} is checked out in ${user.path}, and git allows only one checkout of a branch.`,
      {
        hint: `switch that checkout to another branch, or start a new branch from it: --base ${branch}`,
      },
    );
  }
  const [fork = tip] = await mergeBases(project, tip, [base.commit]);
  return { ...base, commit: fork, branch };
}

async function withUncommitted(ctx: Context, project: Project, base: Base): Promise<Base> {
  const scratchDir = path.join(ctx.paths.repository(project.gitDir), `scratch-${uniqueId()}`);
  const checkout = { ...project, adminDir: adminDirAt(project.cwd), scratchDir, copied: [] };
  try {
    const survey = await surveyWorktree(checkout);
    if (survey.unmerged.length > 0) {
      throw new MusterError('failed', 'Your checkout has unresolved conflicts.', {
        hint: 'resolve them, or leave out --dirty',
      });
    }
    if (survey.leftOut.length > 0)
      ctx.warn(
        `--dirty leaves out ${describeUnwanted(survey.leftOut)}. To give agents such a file, ignore it and list it under copy: in muster.yaml.`,
      );
    if (!isDirty(survey)) return base;
    const tree = await writeWorkTree(checkout, survey);
    const { unwanted } = await findFaults(project, [base.commit, tree], []);
    if (unwanted.length > 0) {
      throw new MusterError(
        'failed',
        `Your uncommitted changes hold ${describeUnwanted(unwanted)}, which --dirty would put in a commit.`,
        {
          files: unwanted.map((item) => item.path),
          hint: 'unstage or remove that, or commit it yourself if it is meant',
        },
      );
    }
    const message = `Uncommitted changes on ${base.label}`;
    return {
      ...base,
      dirty: true,
      commit: await writeInternalCommit(project, { tree, parents: [base.commit], message }),
    };
  } finally {
    removeAll(scratchDir);
  }
}

/**
 * With core.ignoreStat, git doesn't report edits to tracked files, so `ls` would miss them and `checkpoint` leave them
 * behind.
 */
async function refuseIgnoreStat(project: Project): Promise<void> {
  if ((await readSetting(project, 'core.ignoreStat', 'bool')) !== 'true') return;
  throw new MusterError('usage', "core.ignoreStat is on, so git wouldn't notice an agent's edits.", {
    hint: 'turn it off for this repository: git config core.ignoreStat false',
  });
}

/** Settings are read from a checkout, so with none, agents would start without their setup and land without checks. */
async function refuseUnreadSettings(project: Project): Promise<void> {
  if (project.checkout !== project.gitDir || !(await resolveCommit(project, 'HEAD'))) return;
  const listing = await git(project, ['ls-tree', '--name-only', 'HEAD', '--', 'muster.yaml', 'uzi.yaml']);
  const [file] = splitLines(listing);
  if (file) requireFiles(project, `its ${file} is read from one`);
}

export async function chooseBase(ctx: Context, project: Project, choice: Choice): Promise<Base> {
  await refuseUnreadSettings(project);
  if (choice.dirty) requireFiles(project, '--dirty takes the changes in one');
  if (choice.dirty && (choice.base ?? choice.branch) !== undefined) {
    throw new MusterError(
      'usage',
      '--dirty starts from where you stand, so it goes with neither --base nor --branch.',
    );
  }
  if (choice.pr !== undefined) {
    if (choice.dirty || (choice.base ?? choice.branch) !== undefined)
      throw new MusterError(
        'usage',
        '--pr says where to start, so it goes with none of --base, --branch and --dirty.',
      );
    await refuseIgnoreStat(project);
    return (await import('./pull-base.ts')).pullRequestBase(ctx, project, choice.pr);
  }
  const [base] = await Promise.all([resolveBase(project, choice.base), refuseIgnoreStat(project)]);
  if (choice.branch !== undefined) return continueBranch(project, base, shortRef(choice.branch));
  return choice.dirty ? withUncommitted(ctx, project, base) : base;
}
