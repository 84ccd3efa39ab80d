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

/** The usual files, followed by those that git read and those that the settings name. */
export async function listSettingsFiles(at: Place, gitDir: string): Promise<string[]> {
  const files = new Set(usualSettingsFiles(at, gitDir));
  const resolve = (from: string, file: string) =>
    file.startsWith('~/') ? path.join(homeOf(at.env), file.slice(2)) : path.resolve(from, file);
  const listing = await git(at, ['config', '--list', '--show-origin', '-z']);
  for (const [, origin = '', key = '', value = ''] of listing.matchAll(
    /([^\0]*)\0([^\n\0]*)\n?([^\0]*)\0/g,
  )) {
    const source = origin.startsWith('file:')
      ? path.resolve(at.cwd, origin.slice('file:'.length))
      : undefined;
    if (source) files.add(source);
    if (NAMES_RULES.test(key)) files.add(resolve(at.cwd, value));
    if (NAMES_CONFIG.test(key)) files.add(resolve(source ? path.dirname(source) : at.cwd, value));
  }
  return [...files];
}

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
