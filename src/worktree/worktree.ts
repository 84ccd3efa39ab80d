/**
 * This folder does things to one git worktree: it creates, surveys, measures, commits, saves and restores it. It knows
 * nothing of agents' records. content/ judges which files are work, kept/ holds what a snapshot can't, and repoint/
 * makes copied dependencies use the worktree instead of the user's checkout.
 */
import type { Place } from '../base/env.ts';

/** A folder that is known to be the git worktree that muster expects there. Pass it as a `Place` to run git in it. */
export type Worktree = Place & {
  /** The folder in which git keeps this worktree's HEAD and index. For a sandboxed one, that is the private one. */
  adminDir: string;
  /** A private folder for muster's own copies of the index. */
  scratchDir: string;
  /** The user's checkout. */
  checkout: string;
  /** The ignored paths that were copied in from the user's checkout. */
  copied: readonly string[];
  /** The folder with the record of what setup wrote, if one is kept. */
  setupRecordDir?: string;
  /** Paths that the user wants in the work, whatever would otherwise leave them out. */
  included?: readonly string[];
};

/** The admin folder by which the repository knows the worktree. */
export const registrationOf = ({ privateGit, adminDir }: Worktree) => privateGit?.realAdminDir ?? adminDir;

/** The folder for the files that muster hands to git in this worktree. */
export const handoverDir = ({ privateGit, scratchDir }: Pick<Worktree, 'privateGit' | 'scratchDir'>) =>
  privateGit?.scratchDir ?? scratchDir;
