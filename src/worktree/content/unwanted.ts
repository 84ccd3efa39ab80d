/**
 * What marks a file as a secret or as junk. The same rules leave an untracked file out of an agent's work
 * (left-out.ts) and refuse one that the agent has committed (faults.ts).
 */
import path from 'node:path';
import * as z from 'zod';
import type { Place } from '../../base/env.ts';
import { isInside } from '../../base/files.ts';
import { listed } from '../../base/text/words.ts';
import { git, splitLines } from '../../git/git.ts';
import { regenerableFoldersOf } from '../regenerable.ts';

const REASONS = {
  secrets: 'a file for secrets',
  key: 'a private key',
  unencrypted: 'not encrypted, as when git-crypt is locked',
  dump: 'a core dump',
  huge: 'over 50 MB',
  dependencies: 'dependencies or a cache',
};

export const unwantedSchema = z.object({
  /** A file, or for `dependencies` a folder. */
  path: z.string(),
  reason: z.enum(['secrets', 'key', 'unencrypted', 'dump', 'huge', 'dependencies']),
});

export type Unwanted = z.infer<typeof unwantedSchema>;

export const describeUnwanted = (items: readonly Unwanted[]) =>
  listed(items.map((item) => `${item.path} (${REASONS[item.reason]})`));

/** The size from which GitHub warns of a file. It refuses one of twice that. */
export const HUGE_BYTES = 50 * 1024 * 1024;

/** Whether `--include` names the file, or a folder that it lies in. */
export const isIncluded = (included: readonly string[], file: string) =>
  included.some((entry) => isInside(entry, file));

const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|py|rb|php|go|rs|java|kt|scala|swift|cs|c|cc|cpp|h|hpp|m|exs?|erl|hs|ml|clj|dart|lua|zig|sh|sql|proto|s?css)$/;

export const isSourceName = (file: string) => SOURCE.test(file);

const ENV_FILE = /^\.env([.-].+)?$|.\.env$|^\.dev\.vars$/i;
const ENV_TEMPLATE = /(^|[._-])(example|sample|template|tmpl|tpl|dist|defaults?|schema)([._-]|$)/i;
/** A file such as `.env.js` reads the environment or describes it. `.env.sh` is not exempt, as it sets secrets. */
const ENV_LOADER = /\.([cm]?[jt]s|py|rb|md)$/i;
const CREDENTIALS =
  /(^|\/)(\.netrc|\.git-credentials|\.pgpass|\.pypirc|\.aws\/credentials|id_(rsa|dsa|ecdsa|ed25519)|[^/]+\.(p12|pfx))$/;

export function isSecretsName(file: string): boolean {
  const name = path.basename(file);
  if (CREDENTIALS.test(file)) return true;
  return ENV_FILE.test(name) && !ENV_TEMPLATE.test(name) && !ENV_LOADER.test(name);
}

/** A file of this name is a core dump if it is binary. A script or a folder may be called `core` too. */
export const isDumpName = (file: string) => /(^|\/)((vg)?core(\.\d+)?|[^/]+\.core)$/.test(file);

/** Tells binary content from text as git does, by a NUL in the first 8,000 bytes. */
export const isBinary = (content: string) => content.slice(0, 8000).includes('\0');

const PEM_HEADER = '-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----';
/** A line break, as it stands in a file or as it is escaped in a string. */
const BREAK = String.raw`(?:\s|\\[rn]){1,40}`;
const PEM_FIELD = String.raw`[A-Z][\w-]{1,20}: [^\r\n\\]{1,200}${BREAK}`;

/** A header must be followed by key material, because code that reads keys names the header too. */
const KEY = new RegExp(
  [
    `${PEM_HEADER}${BREAK}(?:${PEM_FIELD}){0,4}[A-Za-z0-9+/]{40}`,
    String.raw`PuTTY-User-Key-File-\d: (?:ssh|ecdsa)-[\w-]+\r?\nEncryption: `,
    'AGE-SECRET-KEY-1[A-Z0-9]{58}',
  ].join('|'),
  'g',
);
const OPENS_AS_KEY = new RegExp(String.raw`^\s*${PEM_HEADER}`);

/** This pattern for `git diff -G` matches a line of every key that `countKeys` finds. */
export const KEY_LINE = 'PRIVATE KEY|PuTTY-User-Key-File|AGE-SECRET-KEY';

export const countKeys = (content: string) =>
  content.match(KEY)?.length ?? (OPENS_AS_KEY.test(content) ? 1 : 0);

/**
 * Whether a file exists to hold a key. Source code with a key in it is not such a file: the work would be
 * incomplete without it, so it stays in the work, which is then refused.
 */
export function isKeyFile(file: string, content: string): boolean {
  const isContainer = /^(\.(pem|key|crt|p8|ppk|asc|json|txt))?$/i.test(path.extname(file));
  return OPENS_AS_KEY.test(content) || (isContainer && !content.startsWith('#!') && countKeys(content) > 0);
}

/** Maps each of `files` that lies in a folder of dependencies to that folder, unless `tree` tracks the folder. */
export async function newDependencyFolders(
  at: Place,
  tree: string | undefined,
  files: readonly string[],
): Promise<Map<string, string>> {
  const folderOf = regenerableFoldersOf(files);
  const folders = [...new Set(folderOf.values())].filter((folder) => !folder.includes('\n'));
  if (!tree || folders.length === 0) return folderOf;
  const input = folders.map((folder) => `${tree}:${folder}\n`).join('');
  const types = splitLines(await git(at, ['cat-file', '--batch-check=%(objecttype)'], { input }));
  const tracked = new Set(folders.filter((_, n) => types[n] === 'tree'));
  return new Map([...folderOf].filter(([, folder]) => !tracked.has(folder)));
}
