/** bubblewrap's command line. */
import path from 'node:path';
import which from 'which';
import { type Argv, type Env, type Invocation, omitEnv } from '../base/env.ts';

/**
 * One step in building a sandbox's file system, which starts empty. A later step covers an earlier one. bubblewrap
 * follows symbolic links in `at` and `source`, so neither may lie under a folder that an agent can write.
 */
export type Mount =
  /** Shows `source` at `at`. Without a `source`, a path shows itself. An optional one is skipped if it is missing. */
  | { kind: 'readable' | 'writable'; at: string; source?: string; isOptional?: boolean }
  /** Covers a folder with an empty one, which lasts as long as the command. A `hidden` one can't be written. */
  | { kind: 'empty' | 'hidden'; at: string }
  | { kind: 'link'; at: string; target: string };

export const ISOLATION = ['--unshare-user', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL'];

/**
 * These variables choose the code that a program runs, and may lead into a worktree. The shell and bubblewrap start
 * outside the sandbox, so they get none of them. They hold no secret, and so can be set by arguments.
 */
const CHOOSES_CODE = /^(PATH|LD_\w+|GCONV_PATH|LOCPATH|BASH_ENV|ENV)$/;

/** The last folder is where NixOS has its programs. */
const SYSTEM_PATH = '/usr/bin:/bin:/run/current-system/sw/bin';

/** bubblewrap reads its system call filter from a descriptor, which only a shell can open for a tmux pane. */
const START = 'exec "$@" 9<"$0"';

/** Ctrl+C is meant for the command, and would end bubblewrap too. So it is ignored outside, and restored inside. */
const START_AT_TERMINAL = `trap '' INT QUIT; ${START}`;

/** The shell is there because env would take a program with = in its path for a variable. */
export const RESTORE_KEYS = ['/usr/bin/env', '--default-signal=INT,QUIT', '/bin/sh', '-c', 'exec "$@"', 'sh'];

/** A relative folder on PATH is passed over, since it could be an agent's. */
export function findBubblewrap(env: Env): string | undefined {
  const folders = (env.PATH ?? '').split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return which.sync('bwrap', { nothrow: true, path: folders.join(path.delimiter) || '/' }) ?? undefined;
}

function mountArguments(mount: Mount): string[] {
  switch (mount.kind) {
    case 'link':
      return ['--symlink', mount.target, mount.at];
    case 'empty':
    case 'hidden':
      return ['--tmpfs', mount.at];
    default: {
      const flag = mount.kind === 'readable' ? '--ro-bind' : '--bind';
      return [mount.isOptional ? `${flag}-try` : flag, mount.source ?? mount.at, mount.at];
    }
  }
}

export function fileSystemArguments(mounts: readonly Mount[]): string[] {
  const sealed = ['/', ...mounts.filter(({ kind }) => kind === 'hidden').map(({ at }) => at)];
  return [
    ...['--dev', '/dev', '--proc', '/proc'],
    // The kernel lets root change its settings even without capabilities.
    ...(process.getuid?.() === 0 ? ['--ro-bind', '/proc/sys', '/proc/sys'] : []),
    ...mounts.flatMap(mountArguments),
    // This comes last, because bubblewrap has to make the folders at which it mounts.
    ...sealed.flatMap((folder) => ['--remount-ro', folder]),
  ];
}

type Setup = { bwrap: string; filterFile: string; mounts: readonly Mount[] };

/** Returns the invocation that runs the given one in a sandbox. Its own words come last, so more can be appended. */
export function underBubblewrap({ bwrap, filterFile, mounts }: Setup, invocation: Invocation): Invocation {
  const { cwd, env, sharesTerminal, leavesChildren } = invocation;
  const setInside = Object.entries(env).flatMap(([name, value]) =>
    value !== undefined && CHOOSES_CODE.test(name) ? ['--setenv', name, value] : [],
  );
  const argv: Argv = [
    '/bin/sh',
    ...['-c', sharesTerminal ? START_AT_TERMINAL : START, filterFile, bwrap],
    ...ISOLATION,
    ...['--seccomp', '9'],
    ...(sharesTerminal ? [] : ['--new-session']),
    ...(leavesChildren ? [] : ['--die-with-parent']),
    ...fileSystemArguments(mounts),
    ...['--unsetenv', 'TMUX', '--unsetenv', 'TMUX_PANE', ...setInside],
    ...['--chdir', cwd, '--'],
    ...(sharesTerminal ? RESTORE_KEYS : []),
    ...invocation.argv,
  ];
  return { argv, cwd, env: { ...omitEnv(env, (name) => CHOOSES_CODE.test(name)), PATH: SYSTEM_PATH } };
}
