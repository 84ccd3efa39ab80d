/**
 * Makes muster's core behave as on macOS for one test. The real macOS code runs, against a stand-in for ps that prints
 * what Apple's sources say it prints. lsof is the same program on both systems. On a Mac nothing is replaced.
 */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { onTestFinished, vi } from 'vitest';
import { ignoring } from '../../src/base/error.ts';
import { system } from '../../src/base/system/index.ts';
import { linux } from '../../src/base/system/linux.ts';
import { macos } from '../../src/base/system/macos.ts';
import { needs } from './stubs.ts';

/** The kernel withholds the environment of Apple's own programs (xnu, kern_sysctl.c). */
const APPLES_OWN = /\/(sh|dash|bash|sleep|cat|perl)$/;

/** `system` is `linux` itself, so this is taken before a test replaces it. */
const listRealProcesses = linux.listProcesses;

const unlessGone = (read) => ignoring(['ENOENT', 'ESRCH', 'EACCES'], read) ?? '';

/** Lists only this process and the sandbox's. Any other parent is shown as launchd, which adopts every orphan. */
function ps(box, [flags, , columns]) {
  const all = listRealProcesses();
  const table = all.filter(({ pid, variable }) => pid === process.pid || variable('HOME') === box.home);
  const lines = table.map((entry) => {
    const program = unlessGone(() => fs.readlinkSync(`/proc/${entry.pid}/exe`));
    const environ = unlessGone(() => fs.readFileSync(`/proc/${entry.pid}/environ`, 'utf8'));
    const shown = flags.includes('E') && !APPLES_OWN.test(program) ? environ.split('\0').slice(0, -1) : [];
    const command = [entry.commandLine().trimEnd(), ...shown].join(' ');
    const values = {
      'pid=': String(entry.pid).padStart(5),
      'ppid=': String(table.some(({ pid }) => pid === entry.parent) ? entry.parent : 1).padStart(5),
      'pgid=': String(entry.group).padStart(5),
      'state=': 'S   ',
      'tty=': (entry.terminal ? `ttys${entry.terminal}` : '??').padEnd(8),
      'lstart=': `Thu Jan  1 00:00:00 ${entry.started}    `,
      // ps passes the line through strvis(3).
      'command=': command.replaceAll('\n', '\\012').replaceAll('\t', '\\011'),
    };
    const row = columns.split(',').map((column) => values[column]);
    return `${row.join(' ')}\n`;
  });
  return lines.join('');
}

export function imitateMacos(context, box) {
  if (process.platform === 'darwin') return;
  const lsof = needs(context, 'lsof');
  const imitation = macos((file, args) =>
    file === '/bin/ps' ? ps(box, args) : spawnSync(lsof, args, { encoding: 'utf8', env: {} }).stdout,
  );
  vi.spyOn(system, 'listProcesses').mockImplementation(imitation.listProcesses);
  vi.spyOn(system, 'badge').mockImplementation(imitation.badge);
  vi.spyOn(system, 'badgeFile').mockImplementation(imitation.badgeFile);
  // The sandbox must see every process when it cleans up.
  onTestFinished(() => void vi.restoreAllMocks());
}
