/** Moves refs on both sides. Of all that a sandbox does to refs, only its own branch and its HEAD reach the repository. */
import path from 'node:path';
import type { Place } from '../../base/env.ts';
import { toProblem } from '../../base/error.ts';
import { readPlainFile } from '../../base/plain-file.ts';
import { run } from '../../base/run.ts';
import { git, tryGit } from '../../git/git.ts';
import { branchRef, changeRefs, isAncestor, shortId } from '../../git/refs.ts';
import type { Layout, Site } from './layout.ts';
import { requireComplete } from './objects.ts';
import { type BranchPlan, type Gift, planBranch, planGifts, type Refs, type Sides } from './plan-refs.ts';
import { readSubmodules } from './shared-reads.ts';

/** The private HEAD, as the name of a ref or as the id of a commit. */
export function readHead({ admin }: Layout): string | undefined {
  const text = readPlainFile(path.join(admin, 'HEAD')) ?? '';
  return /^(?:ref: )?(refs\/heads\/\S+|[0-9a-f]{40,64})$/m.exec(text)?.[1];
}

/** Makes as many of the changes as git allows, and returns those. One can clash with a ref that the agent has made. */
async function giveRefs(site: Site, gifts: Gift[]): Promise<Gift[]> {
  try {
    await changeRefs(site.inside, gifts, 'from the repository');
    return gifts;
  } catch (error) {
    if (toProblem(error).kind === 'timeout') throw error;
    if (gifts.length === 1) return [];
    const half = Math.ceil(gifts.length / 2);
    return [...(await giveRefs(site, gifts.slice(0, half))), ...(await giveRefs(site, gifts.slice(half)))];
  }
}

/** Gives the index the changes between two commits, whose files someone outside has put in the worktree already. */
async function followInIndex({ inside }: Site, from: string, to: string): Promise<boolean> {
  if ((await tryGit(inside, ['read-tree', '-m', '-i', '--no-recurse-submodules', from, to])).code === 0)
    return true;
  return (await tryGit(inside, ['reset', '--quiet', '--no-refresh', to, '--', '.'])).code === 0;
}

/** Where both sides seem to have moved, as after a crash, the real branch may simply be ahead. */
async function decideOnBranch({ outside }: Site, sides: Sides, ref: string): Promise<BranchPlan> {
  const plan = planBranch(sides, ref);
  if (plan.move !== 'take') return plan;
  const { from, to, hasMovedToo } = plan;
  await requireComplete(outside, to, from);
  const isAhead = from !== undefined && hasMovedToo && (await isAncestor(outside, to, from));
  return isAhead ? { move: 'give', from: to, to: from } : plan;
}

/**
 * Brings the two sides' refs together, and returns them as they then are. `isSettled` is false if a git at work inside
 * kept the agent's branch from moving.
 */
export async function moveRefs(site: Site, branch: string, sides: Sides, head: string | undefined) {
  const ref = branchRef(branch);
  const [real, own, agreed] = [new Map(sides.real), new Map(sides.own), new Map(sides.agreed)];
  const plan = await decideOnBranch(site, sides, ref);
  const gifts = planGifts(sides, ref, head);

  if (plan.move === 'take') {
    const { from, to, hasMovedToo } = plan;
    const isOvertaken = from !== undefined && hasMovedToo && !(await isAncestor(site.outside, from, to));
    const rescue = isOvertaken ? [{ ref: `${ref}-outside-${shortId(from)}`, to: from }] : [];
    await changeRefs(site.outside, [...rescue, { ref, from: from ?? null, to }], 'from the sandbox');
    real.set(ref, to);
  } else if (plan.move === 'give') {
    const { from, to } = plan;
    // A power cut can leave a ref's file empty, and git refuses to write over that.
    if (from === undefined)
      await run(site.inside, 'find', [path.join(site.gitDir, ref), '-empty', '-delete']);
    if (head !== ref || from === undefined || (await followInIndex(site, from, to)))
      gifts.push({ ref, to, ...(from && { from }) });
  }

  // Deletions go first, because one may free the name of a folder for another ref.
  const deletionsFirst = gifts.toSorted((a, b) => Number(a.to !== null) - Number(b.to !== null));
  for (const gift of await giveRefs(site, deletionsFirst)) {
    if (gift.to === null) own.delete(gift.ref);
    else own.set(gift.ref, gift.to);
  }
  for (const name of new Set([...real.keys(), ...agreed.keys()])) {
    const id = real.get(name);
    if (id !== own.get(name)) continue;
    if (id === undefined) agreed.delete(name);
    else agreed.set(name, id);
  }
  return { real, own, agreed, isSettled: real.get(ref) === own.get(ref) };
}

/** What the real HEAD must be: on the agent's own branch, or else detached, since the repository has no other of its. */
export function mirrorOf(head: string | undefined, branch: string, own: Refs) {
  const commit = head?.startsWith('refs/') ? own.get(head) : head;
  return commit === undefined ? undefined : { commit, isOnBranch: head === branchRef(branch) };
}

type Mirror = NonNullable<ReturnType<typeof mirrorOf>>;

/**
 * Makes the real index that of `commit`, and returns false if it is locked. It is never a copy of the private one, since
 * git would trust every path in that. Unless they are hidden, `git status` runs in each submodule, with a config that
 * the sandbox can write.
 */
export async function setIndex(outside: Place, commit: string, { hidesSubmodules = true } = {}) {
  const [reset, submodules] = await Promise.all([
    tryGit(outside, ['reset', '--quiet', '--no-refresh', '--no-recurse-submodules', commit, '--', '.']),
    readSubmodules(outside, commit),
  ]);
  if (reset.code !== 0) return false;
  const input = submodules.map((folder) => `${folder}\0`).join('');
  const flag = hidesSubmodules ? '--assume-unchanged' : '--no-assume-unchanged';
  return (
    input === '' || (await tryGit(outside, ['update-index', flag, '-z', '--stdin'], { input })).code === 0
  );
}

/** Moves the real HEAD and index, so that the user's own git shows the agent's commits in the worktree. */
export async function mirrorHead(
  { outside, adminDir }: Site,
  branch: string,
  { commit, isOnBranch }: Mirror,
): Promise<boolean> {
  const ref = branchRef(branch);
  if (!isOnBranch) {
    await requireComplete(outside, commit, undefined);
    await git(outside, ['update-ref', '--no-deref', '-m', 'muster: from the sandbox', 'HEAD', commit]);
  } else if (readPlainFile(path.join(adminDir, 'HEAD')) !== `ref: ${ref}\n`) {
    await git(outside, ['symbolic-ref', 'HEAD', ref]);
  }
  return setIndex(outside, commit);
}
