import fs from 'node:fs';
import { ignoring } from '../error.ts';
import { isPortHeldByOther } from './linux-ports.ts';
import { GONE_OR_FOREIGN, readProc } from './linux-proc.ts';
import type { Command, Process, System } from './system.ts';

const bootId = () => readProc('sys/kernel/random/boot_id').trim();

/** Reads /proc/PID/stat. Returns undefined if the process is gone or a zombie. */
function readStat(pid: string | number) {
  const stat = readProc(`${pid}/stat`);
  // The fields follow the name, which may itself contain spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state = '', parent, group, , terminal] = fields;
  if (stat === '' || state === 'Z') return undefined;
  return { state, parent: Number(parent), group: Number(group), terminal, started: fields[19] ?? '' };
}

function readProcess(pid: string): Process[] {
  const stat = readStat(pid);
  if (!stat) return [];
  return [
    {
      pid: Number(pid),
      parent: stat.parent,
      group: stat.group,
      started: stat.started,
      terminal: stat.terminal === '0' ? undefined : stat.terminal,
      commandLine: () => readProc(`${pid}/cmdline`).replace(/\0$/, '').replaceAll('\0', ' '),
      variable: (name) =>
        readProc(`${pid}/environ`)
          .split('\0')
          .find((entry) => entry.startsWith(`${name}=`))
          ?.slice(name.length + 1),
      isOpaque: () => false,
      folder: () => undefined,
    },
  ];
}

/** A freedesktop.org notifier reads a body as markup, in which text could make a link or load an image. */
const escapeMarkup = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function notifiers(title: string, body: string): Command[] {
  const name = 'org.freedesktop.Notifications';
  const object = ['--dest', name, '--object-path', '/org/freedesktop/Notifications'];
  const call = ['call', '--session', ...object, '--method', `${name}.Notify`];
  // gdbus parses each argument as a GVariant, whose strings are quoted as JSON's are.
  const texts = ['', title, escapeMarkup(body)].map((text) => JSON.stringify(text));
  return [
    // notify-send expands backslashes in the body.
    ['notify-send', '--app-name=muster', '--', title, escapeMarkup(body).replaceAll('\\', '\\\\')],
    ['gdbus', ...call, '--', '"muster"', '0', ...texts, '[]', '{}', '-1'],
  ];
}

export const linux: System = {
  listProcesses: () =>
    fs.readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? readProcess(name) : [])),
  inspectProcess(pid) {
    const stat = readStat(pid);
    return stat && { started: stat.started, isStopped: /^t$/i.test(stat.state) };
  },
  inputOf(pid) {
    const stats = ignoring(GONE_OR_FOREIGN, () => fs.statSync(`/proc/${pid}/fd/0`));
    const [, offset = 0] = /^pos:\s*(\d+)/.exec(readProc(`${pid}/fdinfo/0`)) ?? [];
    return stats && { id: `${stats.dev}:${stats.ino}`, offset: Number(offset) };
  },
  isZombie: (pid) => readStat(pid) === undefined,
  processSpace() {
    const namespace = ignoring(GONE_OR_FOREIGN, () => fs.readlinkSync('/proc/self/ns/pid'));
    return namespace && bootId() ? bootId() + namespace : '';
  },
  startedSince: bootId,
  isPortHeldByOther,
  badge: () => ({ stdio: [], release() {} }),
  badgeFile: () => undefined,
  copyCommands: [['cp', '-a', '--reflink=auto']],
  terminalSettings: (device) => ['stty', '-F', device, '-a'],
  longestLine: 4095,
  ordersFileEvents: true,
  hasDesktop: (env) => Boolean(env.DISPLAY || env.WAYLAND_DISPLAY),
  notifiers,
};
