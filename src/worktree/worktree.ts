import type { Place } from '../base/env.ts';

/** A folder that has been checked to be the worktree it is taken for. Run git in it by passing it as a Place. */
export type Worktree = Place & {
  /** Where git keeps its HEAD and index. */
  adminDir: string;
  /** A private folder for muster's own copies of the index. */
  scratchDir: string;
  /** The user's checkout. */
  checkout: string;
  /** Paths that were copied in from there. */
  copied: readonly string[];
  /** The folder with the record of what setup wrote, if one is kept. */
  setupRecordDir?: string;
  /** Paths that the user wants in the work, whatever would otherwise leave them out. */
  included?: readonly string[];
};
