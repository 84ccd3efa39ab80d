/**
 * Work that an agent has put where a landing doesn't look: in a stash, on a branch that it left, or in a
 * repository of its own. While there is any, muster must not say that the target has all of its work.
 */

import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { listIfExists } from '../../base/files.ts';
import { listed, shellWord } from '../../base/text/words.ts';
import { writeInternalCommit } from '../../git/commits.ts';
import { changedPaths, changedSubmodules } from '../../git/diff.ts';
import { git, splitNul, tryGit } from '../../git/git.ts';
import { type ReflogEntry, readReflog } from '../../git/reflog.ts';
import { branchRef, listRefs, mergeBases, shortRef } from '../../git/refs.ts';
import { readStatus } from '../../git/status.ts';
import { readLedger } from '../../state/ledger.ts';
import { type Agent, hasFiles } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import type { Change } from '../../worktree/replay.ts';
import { listIndex } from '../../worktree/snapshot.ts';
import type { Context } from '../context.ts';
import { perMachine } from '../remote-steps.ts';
import { commitsMade } from './lineage/evidence.ts';
import { absorbs, findAbsorbing } from './lineage/fate.ts';
import { readMoves, type Work } from './read-work.ts';

export const straySchema = z.object({
  /** Where the work is, as words to follow "has work". */
  where: z.string(),
  /** What would make it land. */
  remedy: z.string(),
  /** Whether the rest of the work would be broken without this, and so must not land alone. */
  isVital: z.boolean().optional(),
  /** Whether this is an untracked repository, of which every landing warns anyway. */
  isNested: z.boolean().optional(),
});

type Stray = z.infer<typeof straySchema>;

/** Whether a change is in the agent's files or on the target after all. */
type IsHeld = (change: Change) => Promise<boolean>;

/** Reports a worktree whose files git no longer sees, as after `rm .git && git init` at the top of its worktree. */
function findDisowned(agent: Agent): Stray[] {
  const folder = agent.worktree_path;
  if (!hasFiles(agent) || listIfExists(folder).length === 0) return [];
  const hasRepository = fs.statSync(path.join(folder, '.git'), { throwIfNoEntry: false })?.isDirectory();
  const where = hasRepository
    ? `in ${folder}, which git init has made a repository of its own`
    : `in ${folder}, which git no longer knows as its worktree`;
  const first = hasRepository ? `move ${path.join(folder, '.git')} out of that folder, then run ` : 'run ';
  return [{ where, remedy: `${first}muster doctor --fix, which keeps the files`, isVital: true }];
}

/** Whether a repository has changes or commits that came from no remote. A clone that is only read has none. */
async function hasOwnContent(repository: Place, pinned: string[]): Promise<boolean> {
  const { changed, untracked, head } = await readStatus(repository);
  if (changed.length + untracked.length > 0) return true;
  if (!head) return false;
  return (
    (await git(repository, ['rev-list', '-1', '--ignore-missing', head, '--not', '--remotes', ...pinned])) !==
    ''
  );
}

async function findNested({ files, base, tree }: Work, { name }: Agent): Promise<Stray[]> {
  if (!files) return [];
  const { worktree, survey } = files;
  const links = (await listIndex(worktree)).filter((entry) => entry.isSubmodule).map((entry) => entry.path);
  if (links.length + survey.nested.length === 0) return [];
  const settings = ['config', '-z', '--file', '.gitmodules', '--get-regexp', '^submodule\\..*\\.path$'];
  const submodules = new Set(
    splitNul((await tryGit(worktree, settings)).stdout).map((entry) => entry.slice(entry.indexOf('\n') + 1)),
  );
  const moved = new Set((await changedSubmodules(worktree, base, tree)).map((link) => link.path));
  const strays: Stray[] = [];
  for (const folder of [...survey.nested, ...links]) {
    const inner = { ...worktree, cwd: path.join(worktree.cwd, folder) };
    if (!fs.existsSync(path.join(inner.cwd, '.git'))) continue;
    const isLink = links.includes(folder);
    if (!(await hasOwnContent(inner, submodules.has(folder) ? ['HEAD'] : []))) continue;
    if (submodules.has(folder)) {
      strays.push({
        where: `uncommitted in the submodule ${folder}`,
        remedy: `have ${name} commit and push it there`,
      });
      continue;
    }
    const unlink = isLink ? ` and run git rm --cached ${shellWord(folder)}` : '';
    strays.push({
      where: `in ${folder}, which is a git repository of its own`,
      remedy: `to land it as plain files, have ${name} move ${folder}/.git away${unlink}`,
      // git records such a folder as the id of a commit that no clone could fetch.
      isVital: moved.has(folder),
      isNested: !isLink,
    });
  }
  return strays;
}

/** The branches that the agent's worktree has been on. */
function branchesVisited(agent: Agent, moves: readonly ReflogEntry[]): Set<string> {
  const switches = moves.flatMap(
    ({ message }) => /^checkout: moving from (\S+) to (\S+)$/.exec(message)?.slice(1) ?? [],
  );
  return new Set([agent.branch_name, ...switches]);
}

/** A sandboxed agent's branches and stash are in its private git folder. */
const placeOfRefs = ({ repository, files }: Work) =>
  files?.worktree.privateGit ? files.worktree : repository;

async function findLeftBranches(
  ctx: Context,
  work: Work,
  agent: Agent,
  made: ReadonlySet<string>,
  onto: string,
  isHeld: IsHeld,
): Promise<Stray[]> {
  const { repository: at, head } = work;
  const strays: Stray[] = [];
  // A fork and its source share commits, and neither has left the other's branch behind.
  const others = readAgents(ctx.paths).filter(
    ({ id, git_dir }) => id !== agent.id && git_dir === agent.git_dir,
  );
  const theirs = new Set(others.map(({ branch_name }) => branchRef(branch_name)));
  for (const [ref, tip] of await listRefs(placeOfRefs(work), 'refs/heads')) {
    if (theirs.has(ref)) continue;
    const isOwnBranch = ref === branchRef(agent.branch_name);
    if (tip === head || tip === onto || !(isOwnBranch || made.has(tip))) continue;
    // The base branch is skipped, because any commit of the agent's on it has landed.
    if (!isOwnBranch && ref === agent.base_ref) continue;
    const [fork] = await mergeBases(at, tip, [
      head,
      onto,
      ...(made.has(agent.base_commit) ? [] : [agent.base_commit]),
    ]);
    if (fork === tip || (fork && (await isHeld({ base: fork, work: tip })))) continue;
    const branch = shortRef(ref);
    strays.push({
      where: `on the branch ${branch}, which it has left behind`,
      remedy: `have ${agent.name} merge it or go back to it: git merge ${shellWord(branch)}`,
    });
  }
  return strays;
}

/**
 * All worktrees but a sandboxed one share one stash. An entry in that is the agent's if it was made on one of its
 * branches or commits.
 */
async function findStashes(
  at: Place,
  agent: Agent,
  branches: ReadonlySet<string>,
  made: ReadonlySet<string>,
  isHeld: IsHeld,
): Promise<Stray[]> {
  const strays: Stray[] = [];
  for (const [n, stash] of (await readReflog(at, 'refs/stash')).reverse().entries()) {
    const [base, , untracked] = stash.parents;
    const branch = /^(?:WIP on|On) (\S+): /.exec(stash.message)?.[1];
    const isAgents = at.privateGit || (branch ? branches.has(branch) : made.has(base ?? ''));
    if (!base || !isAgents || stash.at * 1000 < Date.parse(agent.created_at)) continue;
    const changes = [{ base, work: stash.commit }];
    if (untracked) {
      const empty = await git(at, ['mktree'], { input: '' });
      changes.push({
        base: await writeInternalCommit(at, { tree: empty, parents: [], message: 'empty' }),
        work: untracked,
      });
    }
    if ((await Promise.all(changes.map(isHeld))).every(Boolean)) continue;
    const files = (await Promise.all(changes.map((each) => changedPaths(at, each.base, each.work)))).flat();
    const entry = `stash@{${n}}`;
    strays.push({
      where: `in ${entry} (${listed(files, 3)})`,
      remedy: `have ${agent.name} run git stash pop '${entry}', or git stash drop if it is not wanted`,
    });
  }
  return strays;
}

async function findStraysHere(ctx: Context, agent: Agent, work: Work, onto: string): Promise<Stray[]> {
  const { repository: at, files } = work;
  const moves = await readMoves(ctx, agent);
  const made = new Set([...readLedger(ctx.paths, agent.id).made, ...commitsMade(moves)]);
  const branches = branchesVisited(agent, moves);
  // The agent may have looked at the user's branch, and the user's stashes on it are theirs.
  if (agent.base_ref !== branchRef(agent.branch_name)) branches.delete(shortRef(agent.base_ref ?? ''));
  const isHeld: IsHeld = async (change) => {
    const present = await writeInternalCommit(at, { tree: work.tree, parents: [work.head], message: 'work' });
    return (await absorbs(at, present, change)) || (await findAbsorbing(at, change, onto)) !== undefined;
  };
  const found = await Promise.all([
    files ? findNested(work, agent) : findDisowned(agent),
    findLeftBranches(ctx, work, agent, made, onto, isHeld),
    findStashes(placeOfRefs(work), agent, branches, made, isHeld),
  ]);
  return found.flat();
}

declare module '../context.ts' {
  interface Hosts {
    findStrays: typeof findStraysHere;
  }
}

export const findStrays = perMachine(findStraysHere, (hosts) => hosts.findStrays);

export function describeStrays(strays: readonly Stray[]): string {
  return `has work ${listed(
    strays.map(({ where }) => where),
    3,
  )}`;
}

/** Returns the stray work. Throws if that is the agent's only work, or if the rest would be broken without it. */
export async function refuseStrays(
  ctx: Context,
  agent: Agent,
  work: Work,
  onto: string,
  hasWork: boolean,
): Promise<Stray[]> {
  const strays = await findStrays(ctx, agent, work, onto);
  const worst = strays.find(({ isVital }) => isVital) ?? (hasWork ? undefined : strays[0]);
  if (!worst) return strays;
  throw new MusterError('failed', `${agent.name} ${describeStrays(strays)}. It can't land from there.`, {
    outcome: 'nothing-changed',
    hint: worst.remedy,
  });
}

/** Refuses as `refuseStrays` does, and warns of the stray work that a landing or a push leaves behind. */
export async function refuseOrWarnOfStrays(
  ctx: Context,
  agent: Agent,
  work: Work,
  onto: string,
  hasWork: boolean,
) {
  const strays = await refuseStrays(ctx, agent, work, onto, hasWork);
  for (const { where, remedy } of strays.filter(({ isNested }) => !isNested))
    ctx.warn(`${agent.name} also has work ${where}. That stays behind; ${remedy}.`);
}
