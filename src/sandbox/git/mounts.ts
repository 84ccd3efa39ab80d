import fs from 'node:fs';
import path from 'node:path';
import { isInside, lstatIfExists, realPathIfExists } from '../../base/files.ts';
import { adminDirAt, findAdminDir } from '../../git/worktrees.ts';
import type { Paths } from '../../state/paths.ts';
import type { Mount } from '../bubblewrap.ts';
import { GIVEN_SETTINGS, gitLayoutOf, readBorrowed, SHARED_STORE } from './layout.ts';

type Workspace = { owner: string; folder: string; git_dir: string };

/** Any other repository in a sandbox, such as a submodule or a test's, gets the user's settings from this file. */
export const GIT_VARIABLES = {
  GIT_CONFIG_SYSTEM: path.join(GIVEN_SETTINGS, 'system'),
  GIT_CONFIG_NOSYSTEM: undefined,
};

const readableIfThere = (source: string | undefined, at: string): Mount[] =>
  source && fs.existsSync(source) ? [{ kind: 'readable', at, source }] : [];

/** Shows a worktree that `worktreeRoot` has put in the git folder, which the private one covers. */
function uncover(gitDir: string, folder: string): Mount[] {
  const [top = ''] = path.relative(gitDir, folder).split('/');
  return [
    { kind: 'hidden', at: path.join(gitDir, top) },
    { kind: 'writable', at: folder },
  ];
}

/**
 * The mounts that put a workspace's private git folder in the place of the shared one.
 *
 * Every place that is mounted on inside the private folder is mounted on in every sandbox of the workspace. None of
 * them can therefore be swapped for a link, which would lead a later mount astray.
 */
export function gitMounts(paths: Paths, { owner, folder, git_dir: gitDir }: Workspace): Mount[] {
  const layout = gitLayoutOf(paths, owner);
  // Until the first exchange, nothing is in the git folder's place.
  if (!fs.existsSync(layout.common)) return [{ kind: 'hidden', at: gitDir }];
  const borrowed = readBorrowed(layout);
  const link = path.join(folder, '.git');
  const isLinked = lstatIfExists(link)?.isFile();
  const adminName = path.basename((!isLinked && findAdminDir(gitDir, folder)) || adminDirAt(folder));
  const shared = (name: string): Mount => {
    const at = path.join(gitDir, name);
    return { kind: 'readable', at, source: fs.existsSync(at) ? at : layout.nothing };
  };
  return [
    { kind: 'writable', at: gitDir, source: layout.common },
    { kind: 'writable', at: path.join(gitDir, 'worktrees'), source: path.join(layout.common, 'worktrees') },
    { kind: 'writable', at: path.join(gitDir, 'worktrees', adminName), source: layout.admin },
    ...(isInside(gitDir, folder) ? uncover(gitDir, folder) : []),
    // git outside follows this file, so it must keep leading to the real admin folder.
    ...(isLinked ? readableIfThere(link, link) : []),
    shared('hooks'),
    shared('info'),
    { kind: 'readable', at: GIVEN_SETTINGS, source: layout.settings },
    { kind: 'readable', at: path.join(SHARED_STORE, 'objects'), source: path.join(gitDir, 'objects') },
    ...readableIfThere(borrowed?.lfsStore, path.join(SHARED_STORE, 'lfs/objects')),
    ...(borrowed?.alternates ?? []).flatMap((objects) => readableIfThere(objects, objects)),
    ...readableIfThere(realPathIfExists(layout.hooks), layout.hooks),
  ];
}
