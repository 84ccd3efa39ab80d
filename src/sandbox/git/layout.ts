/**
 * A sandbox never sees the repository's git folder. It sees a private one in that place, which borrows the shared
 * objects and hooks, and can't change them. Everything in the private folder is the sandbox's to write, its config
 * too, so git is never run on it outside. `exchange.ts` keeps the two folders in step. This file names the parts.
 */
import path from 'node:path';
import * as z from 'zod';
import type { Place } from '../../base/env.ts';
import { lstatIfExists, parseJson, readIfExists } from '../../base/files.ts';
import type { Paths } from '../../state/paths.ts';

export type Layout = ReturnType<typeof gitLayoutOf>;

export function gitLayoutOf(paths: Paths, owner: string) {
  const root = path.join(paths.sandbox(owner), 'git');
  const part = (name: string) => path.join(root, name);
  return {
    root,

    // The sandbox can write to these.
    /** Stands in for the repository's git folder. */
    common: part('common'),
    /** Stands in for the worktree's admin folder, with its HEAD, index and operation in progress. */
    admin: part('admin'),
    /** The files that muster hands to a git inside, such as copies of the index. */
    scratch: part('scratch'),

    // The sandbox can read these.
    /** The user's git settings, without their secrets. */
    settings: part('settings'),
    /** A link to the user's hooks, if their config names a folder that a sandbox wouldn't show. */
    hooks: part('hooks'),
    /** The worktree of the exchange's own commands inside, which must work when the real one is gone. */
    desk: part('desk'),
    /** An empty folder. */
    nothing: part('nothing'),

    // The sandbox can't see these.
    borrowed: part('borrowed.json'),
    stamps: part('stamps.json'),
    agreed: part('agreed.json'),
  };
}

/** Returns undefined for a workspace that has no private git folder. */
export function layoutIfAny(paths: Paths, owner: string): Layout | undefined {
  const layout = gitLayoutOf(paths, owner);
  return lstatIfExists(layout.common) && layout;
}

/** Where a sandbox finds the shared `objects` and `lfs/objects`. Git LFS looks for its store beside an alternate. */
export const SHARED_STORE = '/run/muster-git';

/** Where a sandbox finds the layout's `settings`. */
export const GIVEN_SETTINGS = `${SHARED_STORE}/settings`;

/** One worktree's two git folders, and how to run git on each. */
export type Site = {
  layout: Layout;
  gitDir: string;
  /** The worktree's real admin folder. */
  adminDir: string;
  /** The branch that the sandbox may move. A trial has none, and only objects ever leave it. */
  branch: string | undefined;
  /** Runs git on the real admin folder, with no hooks and with none of the worktree's files in reach. */
  outside: Place;
  /** Runs git on the private folder, in the sandbox. */
  inside: Place;
};

const borrowedSchema = z.object({
  version: z.literal(1),
  /** The folder in which Git LFS keeps the repository's content. */
  lfsStore: z.string(),
  /** The object folders of other repositories, from which this one borrows. */
  alternates: z.array(z.string()),
  /** The files from which the settings were made. */
  sources: z.array(z.string()),
});

/** What the user's settings say of places outside the repository's git folder. */
export type Borrowed = z.infer<typeof borrowedSchema>;

export const readBorrowed = (layout: Layout) => parseJson(borrowedSchema, readIfExists(layout.borrowed));
