/**
 * The user's shell can lead a check back to their checkout: through an activated virtualenv with an editable
 * install, or a search path that direnv or `npm run` set. The check would then pass on the user's code.
 */
import fs from 'node:fs';
import path from 'node:path';
import type { Env, Place } from '../../base/env.ts';
import { isInside } from '../../base/files.ts';
import { run } from '../../base/run.ts';
import { tryGit } from '../../git/git.ts';
import { locatorFor } from '../../worktree/repoint/paths.ts';
import { editableRoots } from '../../worktree/repoint/python.ts';
import type { Worktree } from '../../worktree/worktree.ts';

const SEARCH_PATHS = [
  'PATH',
  'PYTHONPATH',
  'NODE_PATH',
  'RUBYLIB',
  'PERL5LIB',
  'CLASSPATH',
  'LD_LIBRARY_PATH',
];
const SINGLE_PATHS = ['VIRTUAL_ENV', 'CONDA_PREFIX', 'UV_PROJECT_ENVIRONMENT', 'BUNDLE_GEMFILE'];

const PYTHON_TIMEOUT_MS = 10_000;

/** The folders in which the Pythons on `PATH` are installed. */
async function pythonPrefixes(checkout: Place, searchPath: string): Promise<string[]> {
  const bins = searchPath.split(path.delimiter).filter((bin) => path.isAbsolute(bin));
  const prefixes = bins.map(path.dirname);
  // Behind a shim of pyenv, asdf or mise, only the Python itself can say. That is slow, so only Python projects ask.
  const shim = bins
    .map((bin) => path.join(bin, 'python3'))
    .find((file) => file.endsWith('/shims/python3') && fs.existsSync(file));
  if (!shim || !fs.existsSync(checkout.cwd)) return prefixes;
  const manifests = await tryGit(checkout, ['ls-files', '--', '*pyproject.toml', '*setup.py']);
  if (manifests.stdout === '') return prefixes;
  const asked = await run(checkout, shim, ['-I', '-c', 'import sys; print(sys.prefix)'], {
    timeoutMs: PYTHON_TIMEOUT_MS,
  });
  return asked.code === 0 ? [...prefixes, asked.stdout.trimEnd()] : prefixes;
}

/** The trial's environment, with each path into the checkout leading to the same place in the trial. */
export async function repointEnvironment({ cwd, checkout, env }: Worktree): Promise<Env> {
  const locate = locatorFor(checkout);
  function twinOf(entry: string): string | undefined {
    const inside = path.isAbsolute(entry) && !isInside(cwd, entry) ? locate(path.resolve(entry)) : undefined;
    return inside === undefined ? undefined : path.join(cwd, inside);
  }
  // What the trial lacks, such as tools that were not copied, is still found in the checkout unless setup makes it.
  function move(entry: string): string[] {
    const twin = twinOf(entry);
    if (twin === undefined) return [entry];
    return fs.existsSync(twin) ? [twin] : [twin, entry];
  }

  const moved: Record<string, string> = {};
  for (const name of SEARCH_PATHS) {
    const entries = env[name]?.split(path.delimiter);
    if (entries) moved[name] = entries.flatMap(move).join(path.delimiter);
  }
  for (const name of SINGLE_PATHS) {
    const twin = twinOf(env[name] ?? '');
    if (twin !== undefined && fs.existsSync(twin)) moved[name] = twin;
  }
  // Python looks in PYTHONPATH before any editable install.
  const prefixes = await pythonPrefixes({ cwd: checkout, env }, moved.PATH ?? '');
  const editable = prefixes.flatMap((prefix) =>
    editableRoots(prefix).filter((root) => !isInside(path.join(prefix, 'lib'), root)),
  );
  const roots = new Set(editable.flatMap((root) => twinOf(root) ?? []));
  if (roots.size > 0) moved.PYTHONPATH = [moved.PYTHONPATH || [], ...roots].flat().join(path.delimiter);
  return { ...env, ...moved };
}
