/** The files outside a worktree that decide what git reports in it: config, and ignore and attribute rules. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Env, Place } from '../base/env.ts';
import { errorCode } from '../base/error.ts';
import { git } from './git.ts';

const NAMES_RULES = /^core\.(excludesfile|attributesfile)$/;
const NAMES_CONFIG = /^include(if\..*)?\.path$/s;

const homeOf = (env: Env) => env.HOME || os.homedir();

/** The files that git looks for without being told to, whether or not they exist. */
export function usualSettingsFiles({ env }: Place, gitDir: string): string[] {
  const userDir = path.join(env.XDG_CONFIG_HOME || path.join(homeOf(env), '.config'), 'git');
  return [
    env.GIT_CONFIG_SYSTEM || '/etc/gitconfig',
    '/etc/gitattributes',
    env.GIT_CONFIG_GLOBAL || path.join(homeOf(env), '.gitconfig'),
    ...['config', 'ignore', 'attributes'].map((name) => path.join(userDir, name)),
    ...['config', 'shallow', 'info/exclude', 'info/attributes', 'info/grafts'].map((name) =>
      path.join(gitDir, name),
    ),
  ];
}

/** One value of a setting. A key with no `value` is true. `source` is the file that has it, if a file does. */
export type Setting = { scope: string; source: string | undefined; key: string; value: string | undefined };

/** Lists the settings in the order that git reads them, so the last value of a key is the one that counts. */
export async function listSettings(at: Place): Promise<Setting[]> {
  const listing = await git(at, ['config', '--list', '--show-scope', '--show-origin', '-z']);
  return [...listing.matchAll(/([^\0]*)\0([^\0]*)\0([^\n\0]*)(?:\n([^\0]*))?\0/g)].map(
    ([, scope = '', origin = '', key = '', value]) => {
      const source = origin.startsWith('file:')
        ? path.resolve(at.cwd, origin.slice('file:'.length))
        : undefined;
      return { scope, source, key, value };
    },
  );
}

/** The usual files, followed by those that `settings` came from and those that they name. */
export function sourcesOf(at: Place, gitDir: string, settings: readonly Setting[]): string[] {
  const files = new Set(usualSettingsFiles(at, gitDir));
  const resolve = (from: string, file: string) =>
    file.startsWith('~/') ? path.join(homeOf(at.env), file.slice(2)) : path.resolve(from, file);
  for (const { source, key, value = '' } of settings) {
    if (source) files.add(source);
    if (NAMES_RULES.test(key)) files.add(resolve(at.cwd, value));
    if (NAMES_CONFIG.test(key)) files.add(resolve(source ? path.dirname(source) : at.cwd, value));
  }
  return [...files];
}

export const listSettingsFiles = async (at: Place, gitDir: string) =>
  sourcesOf(at, gitDir, await listSettings(at));

function stampFile(file: string): string {
  try {
    if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return '';
    return createHash('sha1').update(fs.readFileSync(file)).digest('base64');
  } catch (error) {
    return errorCode(error) ?? '';
  }
}

/** A text that changes whenever the content of one of the files does. `known` lets several calls share their reads. */
export function stampFiles(files: readonly string[], known = new Map<string, string>()): string {
  for (const file of files) if (!known.has(file)) known.set(file, stampFile(file));
  return files.map((file) => known.get(file)).join();
}
