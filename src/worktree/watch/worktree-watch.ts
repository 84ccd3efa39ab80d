/** Watches what one worktree's status depends on: its files, git's files about it, and the record of its setup. */
import path from 'node:path';
import { onDisk, sharedPlace } from '../../git/confined.ts';
import { listSettingsFiles, stampFiles, usualSettingsFiles } from '../../git/settings-files.ts';
import { listIgnored } from '../../git/status.ts';
import { shadowIndex } from '../index-copy.ts';
import type { Worktree } from '../worktree.ts';
import type { FileEvents } from './file-events.ts';
import { watchTree } from './folder-tree.ts';

export type WorktreeWatch = ReturnType<typeof watchWorktree>;

/** git reads these even if they are ignored themselves. */
const RULE_FILE = /(^|\/)\.git(ignore|attributes|modules)$/;

/** What says nothing of the work in git's folder for a worktree. git touches a shared index whenever it reads one. */
const ADMIN_NOISE = /\.lock$|^(sharedindex\.|fsmonitor|modules$|lfs$|FETCH_HEAD$)/;

/** The worktree's own config, and where git notes its branch, on which an `includeIf` may depend. */
const SELECTS_SETTINGS = /^(config\.worktree|HEAD|reftable)/;

const PRIVATE_STATE = /^(config|packed-refs|refs(\/.*)?)$/;

/** The files of an agent's metadata that decide which changes are its work. */
const RECORDS = /^(setup-runs|setup-before|ledger\.json)$/;

/** A worktree that keeps changing is asked this often what it ignores, so that a new log file soon stops counting. */
const RELEARN_MS = 10_000;

export function watchWorktree(events: FileEvents, gitDir: string, worktree: Worktree, onChange: () => void) {
  let ignored = new Set<string>();
  let learntAt = 0;
  let settings = { files: usualSettingsFiles(worktree, gitDir), stamp: '' };
  let armedAt = 0;
  let isArming = false;
  let areSettingsStale = true;
  let areRulesStale = true;

  function onRuleChange(): void {
    areRulesStale = true;
    onChange();
  }
  const files = watchTree(events, {
    root: worktree.cwd,
    // An ignored entry that is replaced still counts: `build/` ignores a folder, but not a file of that name.
    isNoise: (entry, isRename) => !isRename && ignored.has(entry) && !RULE_FILE.test(entry),
    skips: (folder) => ignored.has(`${folder}/`),
    onChange: (entry) =>
      RULE_FILE.test(entry) || path.basename(entry) === '.git' ? onRuleChange() : onChange(),
  });
  const admin = watchTree(events, {
    root: worktree.adminDir,
    isNoise: (entry) => ADMIN_NOISE.test(entry),
    onChange(entry) {
      areSettingsStale ||= SELECTS_SETTINGS.test(entry);
      // A new index can track a file that was ignored.
      areRulesStale ||= ignored.size > 0 || isArming;
      onChange();
    },
  });
  const records = watchTree(events, {
    root: worktree.setupRecordDir ?? worktree.scratchDir,
    isNoise: (entry) => !RECORDS.test(entry),
    onChange,
  });
  // A sandbox has its own refs and config, where no watch on the repository sees them.
  const own =
    worktree.privateGit &&
    watchTree(events, {
      root: onDisk(worktree, gitDir),
      isNoise: (entry) => entry.endsWith('.lock') || !PRIVATE_STATE.test(entry),
      onChange: (entry) => (entry === 'config' ? onRuleChange() : onChange()),
    });
  const trees = [admin, records, files, ...(own ? [own] : [])];

  /** The files are stamped before git lists them, so that a change to the list is never taken for known. */
  async function learnSettings(): Promise<void> {
    for (;;) {
      const stamp = stampFiles(settings.files);
      const listed = await listSettingsFiles(sharedPlace(worktree), gitDir);
      const isSame = listed.join('\0') === settings.files.join('\0');
      settings = { files: listed, stamp };
      if (isSame) return;
    }
  }

  /** Asks git again after adding watches, since a rule could change unseen before its folder was watched. */
  async function watchFiles(): Promise<void> {
    for (let round = 0; round < 3; round++) {
      learntAt = Date.now();
      ignored = new Set(await listIgnored(worktree, await shadowIndex(worktree)));
      if (!(await files.walk()) || ignored.size === 0) return;
    }
    onRuleChange();
  }

  async function update(): Promise<void> {
    await worktree.privateGit?.exchange();
    if (own?.needsWalk()) await own.walk();
    const isAdminNew = admin.needsWalk();
    if (isAdminNew) await admin.walk();
    if (records.needsWalk()) await records.walk();
    const hasNewSettings = areSettingsStale || isAdminNew || stampFiles(settings.files) !== settings.stamp;
    const keepsChanging = Date.now() - armedAt < RELEARN_MS && Date.now() - learntAt > RELEARN_MS;
    const hasNewRules = hasNewSettings || areRulesStale || keepsChanging;
    areSettingsStale = false;
    areRulesStale = false;
    if (hasNewSettings) await learnSettings();
    if (files.needsWalk() || (hasNewRules && files.isActive()))
      await (events.isOrdered ? watchFiles() : files.walk());
  }

  /** Brings the watches up to date. Returns whether every change from now on is sure to be reported. */
  async function arm(): Promise<boolean> {
    isArming = true;
    try {
      await update();
      return trees.every((tree) => tree.isComplete());
    } catch {
      // The measurement that follows reports what is wrong with the worktree.
      areSettingsStale = true;
      return false;
    } finally {
      isArming = false;
      armedAt = Date.now();
    }
  }

  return {
    arm,
    /** Settings files are read, not watched, because they may be links, or lie in folders that don't exist yet. */
    hasNewSettings: (known?: Map<string, string>) => stampFiles(settings.files, known) !== settings.stamp,
    close(): void {
      for (const tree of trees) tree.close();
    },
  };
}
