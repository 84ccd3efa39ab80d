/**
 * A sandbox has a home folder of its own, so its package caches, shell history and dotfiles are nobody else's. The
 * folder starts with links to the user's tools, and with the user's choice of package mirrors.
 */
import fs from 'node:fs';
import path from 'node:path';
import { ignoring } from '../base/error.ts';
import { isInside, makePrivateDir, removeAll, uniqueId } from '../base/files.ts';
import type { Paths } from '../state/paths.ts';
import type { SandboxGrants } from '../state/sandbox-grants.ts';
import { putFile, putLink } from './agent-folder.ts';
import { hasPasswordInAddress } from './environment.ts';
import { systemCallFilter } from './system-calls.ts';
import { TOOLS_IN_HOME } from './tools.ts';

const PACKAGE_SETTINGS = [
  ...['.npmrc', '.config/pip/pip.conf', '.pip/pip.conf', '.config/uv/uv.toml'],
  ...['.cargo/config.toml', '.config/go/env'],
];

/** A setting that may be a credential, or that names a cache which the sandbox couldn't write. */
const STAYS_OUTSIDE = /^[^=]*(auth|token|password|secret|key|cache|store-dir|prefix|gopath)[^=]*=/i;

export function ownFiles(paths: Paths, owner: string) {
  const inFolder = (name: string) => path.join(paths.sandbox(owner), name);
  return { home: inFolder('home'), tmp: inFolder('tmp'), filter: inFolder('seccomp') };
}

/** Makes `~/ENTRY` lead to the same file inside as outside, for each of these that is in the user's home folder. */
function linkInto(home: string, paths: Paths, files: readonly string[]): void {
  const inHome = files.filter(
    (file) => file !== paths.home && isInside(paths.home, file) && fs.existsSync(file),
  );
  // The longest go first, so that a folder's link replaces those of what it holds.
  for (const file of inHome.toSorted((a, b) => b.length - a.length))
    putLink(home, path.relative(paths.home, file), file);
}

function furnish(home: string, paths: Paths, { readable, writable }: SandboxGrants): void {
  for (const entry of PACKAGE_SETTINGS) {
    const file = path.join(paths.home, entry);
    const text = fs.existsSync(file) && ignoring(['EACCES', 'EISDIR'], () => fs.readFileSync(file, 'utf8'));
    if (!text) continue;
    const lines = text.split('\n').filter((line) => !STAYS_OUTSIDE.test(line) && !hasPasswordInAddress(line));
    putFile(home, entry, lines.join('\n'));
  }
  linkInto(home, paths, [
    ...TOOLS_IN_HOME.map((entry) => path.join(paths.home, entry)),
    ...readable,
    ...writable,
  ]);
}

/** Makes the sandbox's own files, unless it has them. The home folder appears last, and whole. */
export function ensureOwnFiles(paths: Paths, owner: string, grants: SandboxGrants): void {
  const { home, tmp, filter } = ownFiles(paths, owner);
  if (fs.existsSync(home)) return;
  makePrivateDir(tmp);
  const staged = `${home}.${uniqueId()}`;
  try {
    makePrivateDir(path.join(staged, '.cache'));
    putFile(staged, 'seccomp', systemCallFilter());
    fs.renameSync(path.join(staged, 'seccomp'), filter);
    furnish(staged, paths, grants);
    // If the folder exists by now, another command made it first.
    ignoring(['ENOTEMPTY', 'EEXIST'], () => fs.renameSync(staged, home));
  } finally {
    removeAll(staged);
  }
}

/** Brings the links up to date with `grants`, and adds those in `more`. Nothing may be running in the sandbox. */
export function relinkHome(
  paths: Paths,
  owner: string,
  grants: SandboxGrants,
  more: Record<string, string>,
): void {
  ensureOwnFiles(paths, owner, grants);
  const { home } = ownFiles(paths, owner);
  linkInto(home, paths, [...grants.readable, ...grants.writable]);
  for (const [entry, target] of Object.entries(more)) putLink(home, entry, target);
}

/** Gives a spare's home folder, with what its setup put there, to the agent that takes the spare. */
export function handHomeOver(paths: Paths, spare: string, agent: string, grants: SandboxGrants): void {
  ensureOwnFiles(paths, agent, grants);
  const from = ownFiles(paths, spare).home;
  const to = ownFiles(paths, agent).home;
  if (!fs.existsSync(from)) return;
  removeAll(to);
  fs.renameSync(from, to);
}
