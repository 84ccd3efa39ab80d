/** Programs are named by their whole paths, because Homebrew can put GNU's, which take other flags, first on PATH. */
import { type Ask, badgeFile, inspectProcess, listProcesses, openBadge } from './macos-processes.ts';
import type { System } from './system.ts';

const APPLESCRIPT = [
  'on run argv',
  'display notification (item 2 of argv) with title (item 1 of argv)',
  'end run',
];

const askProgram: Ask = (file, args) => {
  // The module is loaded here, because loading it at the start would slow every `ls`.
  const childProcess = process.getBuiltinModule('node:child_process');
  // Times are read in UTC, because a laptop can wake in another time zone.
  const env = { LC_CTYPE: 'UTF-8', TZ: 'UTC' };
  return (
    childProcess.spawnSync(file, args, { encoding: 'utf8', env, maxBuffer: Number.POSITIVE_INFINITY })
      .stdout ?? ''
  );
};

/** lsof gives a pipe or socket an address (d), a file a device and inode (D, i), and an offset (o) as 0t12 or 0xc. */
function inputOf(ask: Ask, pid: number): ReturnType<System['inputOf']> {
  const fields = ask('/usr/sbin/lsof', ['-nPwo', '-a', '-p', String(pid), '-d', '0', '-F', 'dDio']).split(
    '\n',
  );
  const id = fields.filter((field) => /^[dDi]/.test(field)).join(' ');
  const offset = fields.find((field) => field.startsWith('o'))?.replace(/^o(0t)?/, '');
  return id ? { id, offset: Number(offset ?? 0) } : undefined;
}

export function macos(ask = askProgram): System {
  return {
    listProcesses: () => listProcesses(ask),
    inspectProcess: (pid) => inspectProcess(ask, pid),
    inputOf: (pid) => inputOf(ask, pid),
    isZombie: () => false,
    processSpace: () => ask('/usr/sbin/sysctl', ['-n', 'kern.bootsessionuuid']),
    // `started` is a date here.
    startedSince: () => '',
    // Docker Desktop listens as the user, so a process that is not one's own may still serve on one's behalf.
    isPortHeldByOther: () => false,
    badge: openBadge,
    badgeFile,
    // -c clones. It fails across volumes, and in macOS 13 also on a file system that can't clone.
    copyCommands: [
      ['/bin/cp', '-cRPp'],
      ['/bin/cp', '-RPp'],
    ],
    terminalSettings: (device) => ['/bin/stty', '-f', device, '-a'],
    longestLine: 1023,
    ordersFileEvents: false,
    hasDesktop: () => true,
    notifiers: (title, body) => [['osascript', ...APPLESCRIPT.flatMap((line) => ['-e', line]), title, body]],
  };
}
