/** The repositories in which `auto --background` is on. Each has a file, so switching one needs no lock. */
import fs from 'node:fs';
import path from 'node:path';
import { listIfExists, makePrivateDir, readIfExists, writeAtomic } from '../base/files.ts';
import { type Paths, repositoryKey } from './paths.ts';

const VERSION = 1;

export type BackgroundAuto = {
  gitDir: string;
  checkout: string;
  strict: boolean;
  /** The user config of the command that turned it on, which has the rules. */
  rulesFile: string;
  since: string;
};

const folderOf = (paths: Paths) => path.join(paths.data, 'auto');
const fileOf = (paths: Paths, gitDir: string) => path.join(folderOf(paths), `${repositoryKey(gitDir)}.json`);

/** A file that is damaged or from a newer muster counts as off. `ls` reads this, and so it doesn't load zod. */
function read(file: string): BackgroundAuto | undefined {
  try {
    const { version, gitDir, checkout, strict, rulesFile, since } = JSON.parse(readIfExists(file) ?? '{}');
    const hasTexts = [gitDir, checkout, rulesFile, since].every((text) => typeof text === 'string');
    const isSound = version === VERSION && hasTexts && typeof strict === 'boolean';
    return isSound ? { gitDir, checkout, strict, rulesFile, since } : undefined;
  } catch {
    return undefined;
  }
}

export const readBackgroundAuto = (paths: Paths, gitDir: string) => read(fileOf(paths, gitDir));

export function listBackgroundAuto(paths: Paths): BackgroundAuto[] {
  if (!fs.existsSync(folderOf(paths))) return [];
  const names = listIfExists(folderOf(paths)).filter((name) => name.endsWith('.json'));
  return names.flatMap((name) => read(path.join(folderOf(paths), name)) ?? []);
}

export function storeBackgroundAuto(paths: Paths, setting: BackgroundAuto): void {
  makePrivateDir(folderOf(paths));
  writeAtomic(fileOf(paths, setting.gitDir), JSON.stringify({ version: VERSION, ...setting }), {
    durable: true,
  });
}

export const forgetBackgroundAuto = (paths: Paths, gitDir: string) =>
  fs.rmSync(fileOf(paths, gitDir), { force: true });

export type AutoMode = 'on' | 'strict' | 'off';

/** Reads the settings once, and returns a function that gives the mode for an agent. */
export function readAutoModes(paths: Paths): (agent: { git_dir: string }) => AutoMode {
  const modes = new Map<string, AutoMode>(
    listBackgroundAuto(paths).map(({ gitDir, strict }) => [gitDir, strict ? 'strict' : 'on']),
  );
  return ({ git_dir }) => modes.get(git_dir) ?? 'off';
}
