/** Searches files with `git grep`, for the `search` and `code_graph` tools. */

import path from 'node:path';
import { MusterError } from '../../base/error.ts';
import { lstatIfExists } from '../../base/files.ts';
import { type Ran, run } from '../../base/run.ts';
import { withoutRepositoryVariables } from '../../git/environment.ts';
import { decide } from '../../permissions/decide.ts';
import { policyFor } from '../base/policy.ts';
import { clip, listing } from './bounds.ts';
import type { ToolContext } from './tool.ts';
import { isWorkPath, noSuchPath, type WorkPath } from './work-path.ts';

export const SEARCH_SECONDS = 20;
const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
const MAX_STDERR_CHARS = 2000;
const MAX_HITS = 200;
const MAX_HIT_CHARS = 300;
const MAX_GLOBS = 64;
/** These override the user's git config, so that the output always has the form that `linesOf` reads. */
const OUTPUT_FLAGS = ['--no-color', '--no-column', '--no-full-name', '--no-textconv', '-nIz'];

export type Hit = { file: string; line: number; text: string };

/** `notes` say what is missing from the hits, and why. */
export type Found = { hits: Hit[]; notes: string[] };

type Query = {
  pattern: string;
  syntax: 'perl' | 'extended' | 'fixed';
  within: WorkPath;
  glob?: string | undefined;
  flags?: string[];
};

export async function readOnlyGit({ env, signal }: ToolContext, cwd: string, args: string[]): Promise<Ran> {
  const place = { cwd, env: { ...withoutRepositoryVariables(env), LANGUAGE: 'en', GIT_OPTIONAL_LOCKS: '0' } };
  signal.throwIfAborted();
  const ran = await run(place, 'git', args, {
    timeoutMs: SEARCH_SECONDS * 1000,
    maxBytes: MAX_OUTPUT_BYTES,
    signal,
  });
  signal.throwIfAborted();
  return { ...ran, stderr: ran.stderr.slice(-MAX_STDERR_CHARS) };
}

/** Whether git ignores a folder. If such a folder is asked for by name, all of its files are searched. */
export async function isIgnored(context: ToolContext, { real }: WorkPath): Promise<boolean> {
  if (lstatIfExists(path.join(real, '.git'))) return false;
  return (await readOnlyGit(context, context.cwd, ['check-ignore', '-q', '--', real])).code === 0;
}

/** Whether the user's rules let a file be read without asking. A search must not show what `read_file` would not. */
export function mayRead({ runtime, cwd }: Pick<ToolContext, 'runtime' | 'cwd'>, file: string): boolean {
  const action = { type: 'read' as const, paths: [path.resolve(cwd, file)] };
  return isWorkPath(cwd, file) && decide(action, policyFor(runtime, cwd)).verdict === 'allow';
}

/** Turns a glob into git pathspecs. git has no braces, so each alternative becomes a pathspec of its own. */
function pathspecs(glob: string): string[] {
  const globs = [glob.includes('/') ? glob.replace(/^\.\//, '') : `**/${glob}`];
  const specs: string[] = [];
  for (const next of globs) {
    const group = /\{([^{}]*)\}/.exec(next);
    if (!group) specs.push(`:(glob)${next}`);
    else globs.push(...(group[1] ?? '').split(',').map((choice) => next.replace(group[0], () => choice)));
    if (globs.length > MAX_GLOBS) throw new MusterError('usage', 'The glob has too many alternatives.');
  }
  if (specs.some((spec) => /(\)|\/)\.\.(\/|$)|^:\(glob\)\//.test(spec)))
    throw new MusterError('usage', 'A glob is relative to path, and stays inside it.');
  return specs;
}

async function trackedThoughIgnored(
  context: ToolContext,
  folder: string,
  paths: string[],
): Promise<Set<string>> {
  const { stdout } = await readOnlyGit(context, folder, [
    'ls-files',
    '-zci',
    '--exclude-standard',
    '--',
    ...paths,
  ]);
  return new Set(stdout.split('\0').slice(0, -1));
}

/** Each match holds a file's name, a line's number and its text. */
const linesOf = ({ stdout }: Ran) => [...stdout.matchAll(/(?:--\n)?([^\0]+)\0(\d+)\0([^\n]*)\n/gy)];

/** git does the matching, in a process that can be killed, so no pattern can hang muster. */
export async function grep(context: ToolContext, query: Query): Promise<Found> {
  const { pattern, syntax, within, glob, flags = [] } = query;
  const stats = lstatIfExists(within.real);
  if (!stats) throw noSuchPath(within);
  const isFolder = stats.isDirectory();
  const folder = isFolder ? within.real : path.dirname(within.real);
  const skipsIgnored = isFolder && !(await isIgnored(context, within));
  const paths = isFolder ? (glob ? pathspecs(glob) : []) : [`:(literal)${path.basename(within.real)}`];
  const search = (source: string[]) =>
    readOnlyGit(context, folder, [
      'grep',
      ...source,
      ...OUTPUT_FLAGS,
      { perl: '-P', extended: '-E', fixed: '-F' }[syntax],
      ...flags,
      '-e',
      pattern,
      '--',
      ...paths,
    ]);
  const ran = await search(['--no-index', ...(skipsIgnored ? ['--exclude-standard'] : [])]);
  if (!ran.timedOut && !ran.overflowed && ran.code > 1) {
    if (syntax === 'perl' && ran.stderr.includes('USE_LIBPCRE'))
      return grep(context, { ...query, syntax: 'extended' });
    throw new MusterError('usage', `The search failed: ${ran.stderr.trim()}`, {
      hint: 'simplify the pattern, or set literal',
    });
  }
  // The search above skips every file that an ignore rule matches. Those that are tracked are searched separately.
  const skipped = skipsIgnored ? await trackedThoughIgnored(context, folder, paths) : new Set<string>();
  const tracked = skipped.size > 0 ? await search([]) : undefined;
  const lines = [
    ...linesOf(ran),
    ...(tracked ? linesOf(tracked) : []).filter(([, name = '']) => skipped.has(name)),
  ];
  const readable = new Map<string, boolean>();
  const hits: Hit[] = [];
  for (const [, name = '', line, text = ''] of lines) {
    const file = path.relative(context.cwd, path.join(folder, name));
    if (!readable.has(file)) readable.set(file, mayRead(context, file));
    if (readable.get(file)) hits.push({ file, line: Number(line), text: text.replace(/^\ufeff|\r$/g, '') });
  }
  const notes = [
    (ran.timedOut || tracked?.timedOut) &&
      `[stopped after ${SEARCH_SECONDS} s; not every file was searched; narrow the path or glob]`,
    (ran.overflowed || tracked?.overflowed) &&
      '[stopped at too many matches; not every file was searched; narrow the search]',
    [...readable.values()].includes(false) && '[files that may not be read unasked were left out]',
    ran.stderr && `[${ran.stderr.trim()}]`,
  ];
  return { hits, notes: notes.flatMap((note) => note || []) };
}

export function showHits({ hits, notes }: Found): string {
  const lines = hits.map(
    ({ file, line, text }) => `${file}:${line}:${clip(text, MAX_HIT_CHARS, 'use read_file')}`,
  );
  return [listing(lines, MAX_HITS, 'narrow the search') || 'No matches.', ...notes].join('\n');
}
