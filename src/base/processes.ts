import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, ignoring } from './error.ts';

/** Only macOS needs this module here, and loading it would slow every `ls`. */
export const childProcess = () => process.getBuiltinModule('node:child_process');

export type Process = {
  pid: number;
  parent: number;
  group: number;
  /** When the process started. Together with the pid, this tells it from a later process that reuses the number. */
  started: string;
  /** The value that a variable had when the process started, if it can be read. */
  variable(name: string): string | undefined;
};

const GONE_OR_FOREIGN = ['ENOENT', 'ESRCH', 'EACCES', 'EPERM'];
const TERM_GRACE_MS = 2000;
const KILL_GRACE_MS = 3000;

function readProc(pid: string | number, file: string): string {
  return ignoring(GONE_OR_FOREIGN, () => fs.readFileSync(`/proc/${pid}/${file}`, 'latin1')) ?? '';
}

/**
 * Returns the fields of /proc/PID/stat that follow the name, or undefined if the process is gone or a zombie. The
 * name may itself contain spaces and brackets.
 */
function readStat(pid: string | number): string[] | undefined {
  const stat = readProc(pid, 'stat');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return stat === '' || fields[0] === 'Z' ? undefined : fields;
}

function linuxProcess(pid: string | number): Process[] {
  const fields = readStat(pid);
  if (!fields) return [];
  const variable = (name: string) =>
    readProc(pid, 'environ')
      .split('\0')
      .find((entry) => entry.startsWith(`${name}=`))
      ?.slice(name.length + 1);
  return [
    {
      pid: Number(pid),
      parent: Number(fields[1]),
      group: Number(fields[2]),
      started: fields[19] ?? '',
      variable,
    },
  ];
}

function macProcesses(): Process[] {
  const listing = childProcess().execFileSync(
    '/bin/ps',
    ['-xEww', '-o', 'pid=,ppid=,pgid=,state=,lstart=,command='],
    {
      encoding: 'utf8',
      env: { LC_ALL: 'C' },
      maxBuffer: Number.POSITIVE_INFINITY,
    },
  );
  return listing.split('\n').flatMap((line) => {
    const [pid, parent, group, state, ...rest] = line.trim().split(/ +/);
    if (!state || state.startsWith('Z')) return [];
    const variable = (name: string) =>
      rest.findLast((word) => word.startsWith(`${name}=`))?.slice(name.length + 1);
    const started = rest.slice(0, 5).join(' ');
    return [{ pid: Number(pid), parent: Number(parent), group: Number(group), started, variable }];
  });
}

/** Lists the live processes. Zombies are left out, because they hold nothing and can't be ended. */
export function listProcesses(): Process[] {
  if (process.platform !== 'linux') return macProcesses();
  return fs.readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? linuxProcess(name) : []));
}

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
  return process.platform !== 'linux' || linuxProcess(pid).length > 0;
}

/** Says when a process started and whether it is suspended, as by Ctrl+Z. Returns undefined if it is gone. */
export function inspectProcess(pid: number): { started: string; isStopped: boolean } | undefined {
  if (process.platform === 'linux') {
    const fields = readStat(pid);
    return fields && { started: fields[19] ?? '', isStopped: /^t$/i.test(fields[0] ?? '') };
  }
  // The start time is read in UTC, because a laptop can wake in another time zone.
  const { stdout } = childProcess().spawnSync('/bin/ps', ['-o', 'state=,lstart=', '-p', String(pid)], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  const [state, ...started] = (stdout ?? '').trim().split(/ +/);
  if (!state || state.startsWith('Z')) return undefined;
  return { started: started.join(' '), isStopped: state.startsWith('T') };
}

export function withDescendants(table: Process[], isRoot: (candidate: Process) => boolean): Process[] {
  const children = new Map<number, Process[]>();
  for (const entry of table) {
    const siblings = children.get(entry.parent);
    if (siblings) siblings.push(entry);
    else children.set(entry.parent, [entry]);
  }
  const found = new Set(table.filter(isRoot));
  for (const entry of found) for (const child of children.get(entry.pid) ?? []) found.add(child);
  return [...found];
}

/**
 * Sends TERM, then KILL, to the processes that `select` picks. `select` is called again until none is left, so that
 * processes forked meanwhile end too. Returns the pids that would not end.
 */
export async function endProcesses(select: (table: Process[]) => Process[]): Promise<number[]> {
  const identity = ({ pid, started }: Process) => `${pid} ${started}`;
  const signalled = new Set<string>();
  const begun = Date.now();
  for (let pause = 5; ; pause = Math.min(pause * 2, 100)) {
    const table = listProcesses();
    // A process that lost its parent since the last round is no longer selected, but must still be ended.
    const targets = new Set([...select(table), ...table.filter((entry) => signalled.has(identity(entry)))]);
    const elapsed = Date.now() - begun;
    if (targets.size === 0 || elapsed > TERM_GRACE_MS + KILL_GRACE_MS)
      return [...targets].map(({ pid }) => pid);
    for (const target of targets) {
      const overdue = elapsed > TERM_GRACE_MS;
      if (!overdue && signalled.has(identity(target))) continue;
      signalled.add(identity(target));
      ignoring(GONE_OR_FOREIGN, () => process.kill(target.pid, overdue ? 'SIGKILL' : 'SIGTERM'));
    }
    await sleep(pause);
  }
}
