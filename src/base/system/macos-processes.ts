/**
 * Reads macOS's processes with ps and lsof.
 *
 * ps shows no environment for Apple's own programs, such as sh and sleep, or for one that has shortened its title, as
 * npm does. Such a process is opaque. lsof still shows its working folder and its open files, so a variable can be
 * passed on as a badge: an inherited open file that is named after it.
 */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { MusterError } from '../error.ts';
import type { Badge, Process } from './system.ts';

/** Runs a program, and returns what it printed. That is nothing if it couldn't run. */
export type Ask = (file: string, args: string[]) => string;

type OpenFiles = { folder?: string; held: string[] };

const ROW = /^ *(\d+) +(\d+) +(\d+) +(\S+) +(\S+) +(\S+ +\S+ +\d+ +\S+ +\d+) +(.*)$/;
const NEXT_VARIABLE = / (?=[A-Za-z_][\w.-]*=)/;
/** Hundreds of these run for every user, and no command starts them. Leaving them out keeps lsof quick. */
const SERVICE = /^\/(System\/|usr\/libexec\/|Applications\/(?!Xcode))/;

/** Scripts use the descriptors below 10 for themselves. */
const BADGE_DESCRIPTOR = 19;
/** The launcher's shell can name no higher descriptor than this. */
const SCRIPT_BADGE_DESCRIPTOR = 9;
const BADGE_PREFIX = 'muster-badge.';

function lazily<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

/** ps prints the environment straight after the arguments, so it is what -E adds to a process's line. */
function readCommandsWithEnvironments(ask: Ask): Map<number, string> {
  const lines = ask('/bin/ps', ['-xEww', '-o', 'pid=,command=']).matchAll(/^ *(\d+) (.*)$/gm);
  return new Map([...lines].map(([, pid, text = '']) => [Number(pid), text.trim()]));
}

/** lsof doubles a backslash, and may write a byte beyond ASCII as `\xNN`. */
function unescapeName(name: string): string {
  return name.replace(/\\\\|(?:\\x[0-9a-f]{2})+/g, (escaped) =>
    escaped === '\\\\' ? '\\' : Buffer.from(escaped.replaceAll('\\x', ''), 'hex').toString(),
  );
}

function readOpenFiles(ask: Ask, pids: number[]): Map<number, OpenFiles> {
  const selection = ['-a', '-p', pids.join(','), '-d', `cwd,${SCRIPT_BADGE_DESCRIPTOR},${BADGE_DESCRIPTOR}`];
  const found = new Map<number, OpenFiles>();
  let files: OpenFiles = { held: [] };
  let descriptor = '';
  // Each line is one field, whose first letter says what it is: a pid, a descriptor or that descriptor's name.
  for (const line of ask('/usr/sbin/lsof', ['-nPw', ...selection, '-F', 'pfn']).split('\n')) {
    const value = line.slice(1);
    if (line.startsWith('p')) {
      files = { held: [] };
      found.set(Number(value), files);
    }
    if (line.startsWith('f')) descriptor = value;
    if (!line.startsWith('n')) continue;
    if (descriptor === 'cwd') files.folder = unescapeName(value);
    else files.held.push(path.basename(unescapeName(value)));
  }
  return found;
}

export function listProcesses(ask: Ask): Process[] {
  const listing = ask('/bin/ps', ['-xww', '-o', 'pid=,ppid=,pgid=,state=,tty=,lstart=,command=']);
  if (listing === '') {
    throw new MusterError('failed', "Can't list the running processes, because /bin/ps won't run here.", {
      hint: "macOS doesn't let ps run inside a sandbox, such as an agent's: run this command outside it",
    });
  }
  const withEnvironments = lazily(() => readCommandsWithEnvironments(ask));
  const openFiles = lazily(() =>
    readOpenFiles(
      ask,
      table.filter((entry) => entry.isOpaque()).map(({ pid }) => pid),
    ),
  );

  const table = listing.split('\n').flatMap((line): Process[] => {
    const [, id, parent, group, state, terminal, started = '', command = ''] = ROW.exec(line.trimEnd()) ?? [];
    if (!state || state.startsWith('Z')) return [];
    const pid = Number(id);
    const isOpaque = () => !SERVICE.test(command) && withEnvironments().get(pid) === command;
    const files = () => (isOpaque() ? openFiles().get(pid) : undefined);
    const assignments = lazily(() => {
      const badges = files()?.held.filter((name) => name.startsWith(BADGE_PREFIX)) ?? [];
      if (badges.length > 0) return badges.map((name) => name.slice(BADGE_PREFIX.length));
      // The line begins differently if the process has become another program since the first listing.
      const whole = withEnvironments().get(pid) ?? '';
      return (whole.startsWith(command) ? whole.slice(command.length) : whole).split(NEXT_VARIABLE).slice(1);
    });
    return [
      {
        pid,
        parent: Number(parent),
        group: Number(group),
        started: started.replace(/ +/g, ' '),
        terminal: terminal === '??' ? undefined : terminal,
        commandLine: () => command,
        variable: (name) =>
          assignments()
            .findLast((entry) => entry.startsWith(`${name}=`))
            ?.slice(name.length + 1),
        isOpaque,
        folder: () => files()?.folder,
      },
    ];
  });
  return table;
}

export function inspectProcess(ask: Ask, pid: number) {
  const [state, ...started] = ask('/bin/ps', ['-o', 'state=,lstart=', '-p', String(pid)])
    .trim()
    .split(/ +/);
  if (!state || state.startsWith('Z')) return undefined;
  return { started: started.join(' '), isStopped: state.startsWith('T') };
}

export const badgeFile = (name: string, value: string) => `${BADGE_PREFIX}${name}=${value}`;

export function openBadge(name: string, value: string): Badge {
  const file = path.join(os.tmpdir(), badgeFile(name, value));
  const descriptor = fs.openSync(file, 'wx', 0o600);
  let isOpen = true;
  return {
    stdio: [...Array<'ignore'>(BADGE_DESCRIPTOR - 3).fill('ignore'), descriptor],
    release() {
      if (isOpen) fs.closeSync(descriptor);
      isOpen = false;
      fs.rmSync(file, { force: true });
    },
  };
}
