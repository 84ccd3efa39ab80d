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

/** The folders in which the Pythons on `searchPath` are installed. */
async function pythonPrefixes(checkout: Place, searchPath: string): Promise<string[]> {
  const binsOf = (list = '') => list.split(path.delimiter).filter((bin) => path.isAbsolute(bin));
  const prefixes = binsOf(searchPath).map(path.dirname);
  // Behind a shim of pyenv, asdf or mise, only Python itself knows its folder. Asking it is slow, so that is done only
  // in a Python project. The shim is the user's own, since a trial's is the agent's code and this runs in no sandbox.
  const shim = binsOf(checkout.env.PATH)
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

/** The trial's environment, with each path into the checkout leading to the same file in the trial. */
export async function repointEnvironment({ cwd, checkout, env }: Worktree): Promise<Env> {
  const locate = locatorFor(checkout);
  function inTrial(entry: string): string | undefined {
    const inside = path.isAbsolute(entry) && !isInside(cwd, entry) ? locate(path.resolve(entry)) : undefined;
    return inside === undefined ? undefined : path.join(cwd, inside);
  }
  // If the trial lacks a folder, such as tools that were not copied, the checkout's stays on the path behind the
  // trial's, which setup may yet make.
  function move(entry: string): string[] {
    const counterpart = inTrial(entry);
    if (counterpart === undefined) return [entry];
    return fs.existsSync(counterpart) ? [counterpart] : [counterpart, entry];
  }

  const moved: Record<string, string> = {};
  for (const name of SEARCH_PATHS) {
    const entries = env[name]?.split(path.delimiter);
    if (entries) moved[name] = entries.flatMap(move).join(path.delimiter);
  }
  for (const name of SINGLE_PATHS) {
    const counterpart = inTrial(env[name] ?? '');
    if (counterpart !== undefined && fs.existsSync(counterpart)) moved[name] = counterpart;
  }
  // Python looks in PYTHONPATH before any editable install.
  const prefixes = await pythonPrefixes({ cwd: checkout, env }, moved.PATH ?? '');
  const editable = prefixes.flatMap((prefix) =>
    editableRoots(prefix).filter((root) => !isInside(path.join(prefix, 'lib'), root)),
  );
  const roots = new Set(editable.flatMap((root) => inTrial(root) ?? []));
  if (roots.size > 0) moved.PYTHONPATH = [moved.PYTHONPATH || [], ...roots].flat().join(path.delimiter);
  return { ...env, ...moved };
}
