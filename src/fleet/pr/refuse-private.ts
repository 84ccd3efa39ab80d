/** Refuses to push what must stay on this machine. A push sends every commit, so a clean last one is not enough. */
import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { isInside } from '../../base/files.ts';
import { listed } from '../../base/text/words.ts';
import { listCommits } from '../../git/commits.ts';
import { git, splitNul } from '../../git/git.ts';
import type { Agent } from '../../state/record.ts';
import { findFaultsInCommits, hasFaults } from '../../worktree/content/faults.ts';
import { describeUnwanted } from '../../worktree/content/unwanted.ts';
import { includeFlags } from '../landing/refuse-content.ts';
import { baseTipOf, type Work } from '../work/read-work.ts';

const insteadHint = (name: string) =>
  `land it on a branch of your own, and push that: muster checkpoint ${name} --squash --into BRANCH`;

/**
 * Refuses commits that hold the user's uncommitted changes, or a file from `copy:`. `range` selects the commits that
 * the remote lacks, as arguments to git log.
 */
export async function refusePrivateWork(at: Place, agent: Agent, range: string[]): Promise<void> {
  const { name, copied = [] } = agent;
  // The record doesn't show a snapshot that the agent got from another agent's branch, so the commits are searched too.
  const snapshots = await git(at, ['rev-list', '-1', '--committer=<muster@localhost>', ...range, '--']);
  if (agent.dirty_base || snapshots) {
    throw new MusterError(
      'failed',
      `${name}'s branch holds a snapshot of uncommitted changes, which a push would publish.`,
      { outcome: 'nothing-pushed', hint: insteadHint(name) },
    );
  }
  if (copied.length === 0) return;
  const flags = ['--format=', '--name-only', '-z', '--no-renames', '--no-show-signature', '--no-relative'];
  const changed = await git(at, [
    'log',
    ...flags,
    '--diff-merges=separate',
    '--diff-filter=d',
    ...range,
    '--',
  ]);
  const files = [...new Set(splitNul(changed))].filter((file) => copied.some((copy) => isInside(copy, file)));
  if (files.length === 0) return;
  throw new MusterError(
    'failed',
    `${name}'s commits hold ${listed(files)}, which was copied in and must not be published.`,
    {
      outcome: 'nothing-pushed',
      files,
      hint: `have ${name} take it out of every commit, or git rm --cached it and ${insteadHint(name)}`,
    },
  );
}

/** Refuses secrets, junk and conflict markers in the pending work, or in any commit of the agent's that `remote` lacks. */
export async function refuseFaultyPush(
  agent: Agent,
  { repository, base, head, tree, lineage }: Work,
  remote: string,
  included: readonly string[],
): Promise<void> {
  // After a checkpoint, `base` no longer marks the user's own commits: the agent's may lie under it, if they were squashed.
  const usersOwn = [await baseTipOf(repository, agent), agent.landing ? undefined : base];
  const commits = await listCommits(repository, head, [
    `--remotes=${remote}`,
    // Commits that the user took off the base are left out of the push.
    ...lineage.removed,
    ...usersOwn.filter((id) => id !== undefined),
  ]);
  const faults = await findFaultsInCommits(repository, [...commits, { tree, parents: [head] }], included);
  if (!hasFaults(faults)) return;
  const { unwanted, marked } = faults;
  const files = [...unwanted.map((item) => item.path), ...marked];
  const found = [
    ...(unwanted.length > 0 ? [describeUnwanted(unwanted)] : []),
    ...(marked.length > 0 ? [`conflict markers in ${listed(marked)}`] : []),
  ];
  throw new MusterError(
    unwanted.length > 0 ? 'failed' : 'conflict',
    `A push of ${agent.name}'s work would publish ${found.join(', and ')}.`,
    {
      outcome: 'nothing-pushed',
      files,
      hint: `have ${agent.name} take that out of its files and of every commit; or if it is meant, add ${includeFlags(files)}`,
    },
  );
}
