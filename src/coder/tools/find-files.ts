import fs from 'node:fs';
import path from 'node:path';
import ignore, { type Ignore } from 'ignore';
import picomatch from 'picomatch';
import * as z from 'zod';
import { lstatIfExists } from '../../base/files.ts';
import { listing } from './bounds.ts';
import { isIgnored, readOnlyGit, SEARCH_SECONDS } from './grep.ts';
import { inTime } from './in-time.ts';
import { defineTool, type ToolContext } from './tool.ts';
import { isGitName, type WorkPath, workFolder } from './work-path.ts';

const MAX_SHOWN = 500;

type Files = { names: string[]; isWhole: boolean };
type IgnoreFile = { prefix: string; rules: Ignore };

/** A .gitignore in a deeper folder overrules those above it. */
function isExcluded(ignoreFiles: IgnoreFile[], name: string): boolean {
  const verdicts = ignoreFiles.map(({ prefix, rules }) => rules.test(name.slice(prefix.length)));
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}

/** Lists files by walking the folder, for use where git can't list them. Symbolic links are not followed. */
export async function walk(root: string, signal: AbortSignal): Promise<Files> {
  const deadline = performance.now() + SEARCH_SECONDS * 1000;
  const names: string[] = [];
  const folders = [{ prefix: '', above: [] as IgnoreFile[] }];
  for (const { prefix, above } of folders) {
    signal.throwIfAborted();
    if (performance.now() > deadline) return { names, isWhole: false };
    const entries = await fs.promises
      .readdir(path.join(root, prefix), { withFileTypes: true })
      .catch(() => []);
    const ignoreFiles = [...above];
    if (entries.some((entry) => entry.name === '.gitignore' && entry.isFile())) {
      const text = await fs.promises.readFile(path.join(root, prefix, '.gitignore'), 'utf8');
      ignoreFiles.push({ prefix, rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) });
    }
    for (const entry of entries) {
      const name = prefix + entry.name + (entry.isDirectory() ? '/' : '');
      if (isGitName(entry.name) || isExcluded(ignoreFiles, name)) continue;
      if (entry.isDirectory()) folders.push({ prefix: name, above: ignoreFiles });
      else names.push(name);
    }
  }
  return { names, isWhole: true };
}

async function filesIn(context: ToolContext, folder: WorkPath): Promise<Files> {
  if (await isIgnored(context, folder)) return walk(folder.real, context.signal);
  const ran = await readOnlyGit(context, folder.real, ['ls-files', '-zco', '--exclude-standard']);
  const names = [...new Set(ran.stdout.split('\0').slice(0, -1))];
  const wasStopped = ran.timedOut || ran.overflowed;
  return ran.code === 0 || wasStopped ? { names, isWhole: !wasStopped } : walk(folder.real, context.signal);
}

function matching(names: string[], pattern: string): string[] {
  const glob = pattern.includes('/') ? pattern : `**/${pattern}`;
  return inTime('Matching that pattern', () => {
    const matches = picomatch(glob, { dot: true });
    return names.filter((name) => matches(name));
  });
}

export const findFiles = defineTool({
  name: 'find_files',
  kind: 'search',
  description: 'List the files whose paths match a glob. Skips ignored files.',
  input: z.object({
    pattern: z.string().min(1).describe('Such as src/**/*.{ts,tsx}. With no slash it matches at any depth'),
    path: z.string().nullish().describe('The folder to start from. By default the work folder'),
  }),
  prepare(input, context) {
    const folder = workFolder(context.cwd, input.path ?? '.');
    return {
      title: `find ${input.pattern} in ${folder.name}`,
      async run() {
        const { names, isWhole } = await filesIn(context, folder);
        const found = matching(names, input.pattern)
          .filter((name) => !name.split('/').some(isGitName) && lstatIfExists(path.join(folder.real, name)))
          .map((name) => path.join(folder.name, name));
        const text = listing(found.sort(), MAX_SHOWN, 'narrow the pattern') || 'No files match.';
        return { text: isWhole ? text : `${text}\n[too many files to look at them all; narrow the path]` };
      },
    };
  },
});
