/** The size of one local agent's work, with what is needed to tell whether it still holds. */
import path from 'node:path';
import { lstatIfExists } from '../../base/files.ts';
import { sharedPlace } from '../../git/confined.ts';
import { type Agent, hasFiles } from '../../state/record.ts';
import { stillHolds } from '../../worktree/content/stand-in-links.ts';
import type { FileEvents } from '../../worktree/watch/file-events.ts';
import type { RefsWatch } from '../../worktree/watch/refs-watch.ts';
import { type WorktreeWatch, watchWorktree } from '../../worktree/watch/worktree-watch.ts';
import { registrationOf, type Worktree } from '../../worktree/worktree.ts';
import { findWorktree } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import type { Measurements } from '../status/agent-json.ts';
import { baseTipOf, type Measured } from '../work/read-work.ts';
import { forListing, measureSize } from './measure.ts';

export type WatchedSize = ReturnType<typeof watchSize>;

type Watches = { events: FileEvents; refs: RefsWatch; onChange(): void };

/** A worktree that is being watched. `identity` differs if another folder takes its place. */
type Site = { worktree: Worktree; identity: string; watch: WorktreeWatch };

type Known = {
  value: Measurements;
  /** The count of changes when the measurement began. */
  changes: number;
  tips: string | undefined;
  /** Whether every later change is sure to be reported. */
  isProven: boolean;
};

/** Moving a folder above the worktree raises no event in it, so this is compared as well. */
function identityOf({ cwd, adminDir }: Worktree): string {
  return JSON.stringify([cwd, adminDir].map((folder) => [folder, lstatIfExists(folder)?.ino]));
}

export function watchSize(ctx: Context, first: Agent, { events, refs, onChange }: Watches) {
  let agent = first;
  let site: Site | undefined;
  let known: Known | undefined;
  let changes = 0;
  let isClosed = false;

  function noteChange(): void {
    changes++;
    onChange();
  }

  function locate(): Omit<Site, 'watch'> | undefined {
    try {
      const worktree = hasFiles(agent) && !isClosed ? findWorktree(forListing(ctx), agent) : undefined;
      return worktree && { worktree, identity: identityOf(worktree) };
    } catch {
      // The measurement reports why.
      return undefined;
    }
  }

  function relocate(): void {
    const found = locate();
    if (found?.identity === site?.identity) return;
    site?.watch.close();
    site = found && { ...found, watch: watchWorktree(events, agent.git_dir, found.worktree, noteChange) };
  }

  /** Where the worktree's HEAD and the base branch are. Anyone can move either, with no event in the worktree. */
  async function readTips(): Promise<string | undefined> {
    if (!site) return undefined;
    const { worktree } = site;
    const names = [`worktrees/${path.basename(registrationOf(worktree))}/HEAD`, agent.base_ref ?? []].flat();
    return Promise.all(names.map((name) => refs.tipOf(sharedPlace(worktree), name))).then(
      String,
      () => undefined,
    );
  }

  const baseTip: typeof baseTipOf = (at, subject) => baseTipOf(at, subject, refs.tipOf);

  /** Looks for the changes that raise no event of the agent's own. `stamps` is shared by one round of checks. */
  async function check(stamps: Map<string, string>, { isThorough = false } = {}): Promise<void> {
    const checked = known;
    if (!checked || checked.changes !== changes) return;
    const hasMoved = isThorough && locate()?.identity !== site?.identity;
    const links = checked.value.work?.links ?? [];
    const hasNewRules =
      site?.watch.hasNewSettings(stamps) || !links.every((link) => stillHolds(agent.checkout, link, stamps));
    const isSame = !hasMoved && !hasNewRules && (await readTips()) === checked.tips;
    if (!isSame && checked === known) noteChange();
  }

  /** A work's tree is made from the files when it is first needed, which is sound only while they are unchanged. */
  function keepingTree(value: Measurements, changesThen: number): Measurements {
    const { work } = value;
    if (!work) return value;
    let tree: string | undefined;
    async function makeTree(measured: Measured): Promise<string> {
      if (changesThen === changes) return measured.tree();
      const { work: latest = measured } = await measureSize(ctx, agent);
      return latest.tree();
    }
    return { ...value, work: { ...work, tree: async () => (tree ??= await makeTree(work)) } };
  }

  /** Watches are armed before git looks, so that each change is seen by git or reported later. Calls must not overlap. */
  async function measure(): Promise<Measurements> {
    const begun = { changes, agent };
    relocate();
    const [isWatched, tips] = await Promise.all([site?.watch.arm(), readTips()]);
    const value = keepingTree(await measureSize(ctx, begun.agent, baseTip), begun.changes);
    // git may have seen a ref's new place, which would go unnoticed if the ref then moved back.
    if (tips !== (await readTips())) noteChange();
    const isSound =
      isWatched && tips !== undefined && refs.version() !== undefined && value.fault === undefined;
    known = { value, changes: begun.changes, tips, isProven: isSound || !hasFiles(begun.agent) };
    return value;
  }

  /**
   * Measures for a caller who is waiting. Setting a worktree's first watches takes longer than measuring it, so that is
   * left to the next `measure`, and until then the size counts as out of date.
   */
  const measureInHaste = () => (known ? measure() : measureSize(ctx, agent, baseTip));

  return {
    check,
    measure,
    measureInHaste,
    /** Counts the measurement as out of date. */
    doubt: noteChange,
    last: () => known?.value,
    isStale: () => known?.changes !== changes,
    isProven: () => known?.isProven ?? false,
    /** Takes the agent's latest record. */
    update(latest: Agent): void {
      const isSame = latest === agent || JSON.stringify(latest) === JSON.stringify(agent);
      agent = latest;
      if (!isSame) noteChange();
    },
    close(): void {
      isClosed = true;
      site?.watch.close();
    },
  };
}
