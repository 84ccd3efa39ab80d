/** bubblewrap's command line. */
import type { Argv } from '../base/env.ts';

/** One step in building a sandbox's file system. Steps apply in order, so a later one covers an earlier one. */
export type Mount =
  /** Shows `source` at `at`. Without a `source`, a path shows itself. */
  | { kind: 'readable' | 'writable'; at: string; source?: string }
  /** Covers a folder with an empty one, which lasts as long as the command. */
  | { kind: 'empty'; at: string };

function mountArguments(mount: Mount): string[] {
  if (mount.kind === 'empty') return ['--tmpfs', mount.at];
  return [mount.kind === 'readable' ? '--ro-bind' : '--bind', mount.source ?? mount.at, mount.at];
}

export function bubblewrap(mounts: readonly Mount[], cwd: string, argv: Argv): Argv {
  return [
    'bwrap',
    ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL', '--die-with-parent'],
    ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
    ...mounts.flatMap(mountArguments),
    ...['--chdir', cwd, '--', ...argv],
  ];
}
