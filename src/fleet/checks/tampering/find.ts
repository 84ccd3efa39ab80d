/**
 * An attempt can pass by weakening the scripts or settings that judge it, and this folder finds such edits. They can't
 * be judged by running, since they are what would run. ../../evidence/flags.ts judges edits to the tests themselves.
 */
import path from 'node:path';
import type { Place } from '../../../base/env.ts';
import { listChanges } from '../../../git/diff.ts';
import { readBlob, readManifest, traceCheckScripts } from './check-scripts.ts';
import { isTestFile } from './test-files.ts';

const RUNNER_CONFIG =
  /(^|\/)((vitest|jest|playwright|karma|ava|cypress)\.(conf\w*|workspace)\.\w+|\.(mocharc|nycrc|c8rc|coveragerc)[.\w]*|pytest\.ini|tox\.ini|\.rspec|phpunit\.xml(\.dist)?)$|^(muster|uzi)\.yaml$/;
/** Each tool's own config, which matters only where a check runs that tool. */
const TOOL_CONFIG = Object.entries({
  biome: /^biome\.jsonc?$/,
  eslint: /^(eslint\.config\.|\.eslint(rc|ignore))/,
  flake8: /^\.flake8$/,
  'golangci-lint': /^\.golangci\./,
  mypy: /^\.?mypy\.ini$/,
  prettier: /^(prettier\.config\.|\.prettier(rc|ignore))/,
  ruff: /^\.?ruff\.toml$/,
  tsc: /^tsconfig.*\.json$/,
  vitest: /^vite\.config\./,
});
const SHARED_CONFIG = /^(pyproject\.toml|setup\.cfg)$/;
const RUNNER_SECTION = /^\[(tool[.:])?(pytest|coverage|mypy|ruff|flake8)\b/;

const runnerSections = (text: string) =>
  text
    .split(/^(?=\[)/m)
    .filter((section) => RUNNER_SECTION.test(section))
    .map((section) => section.trim())
    .join('\n');

const VERBS = { added: 'adds', deleted: 'deletes', modified: 'edits', renamed: 'moves' };

/** Describes each edit to what runs the checks in `commands`, as in "edits the test script in package.json". */
export async function findCheckEdits(
  at: Place,
  trees: [string, string],
  commands: string[],
): Promise<string[]> {
  const [from, to] = trees;
  const { files, scripts, words } = await traceCheckScripts(at, from, commands);

  async function runsChecks(file: string): Promise<boolean> {
    const name = path.basename(file);
    if (RUNNER_CONFIG.test(file)) return true;
    if (isTestFile(file)) return false;
    if (files.has(file) || TOOL_CONFIG.some(([tool, config]) => words.has(tool) && config.test(name)))
      return true;
    if (!SHARED_CONFIG.test(name)) return false;
    return runnerSections(await readBlob(at, from, file)) !== runnerSections(await readBlob(at, to, file));
  }

  async function manifestEdits(file: string): Promise<string[]> {
    const before = await readManifest(at, from, file);
    const after = await readManifest(at, to, file);
    return [
      ...[...scripts]
        .filter((name) => after.scripts.get(name) !== before.scripts.get(name))
        .map((name) => `edits the ${name} script in ${file}`),
      ...(before.runner === after.runner ? [] : [`edits the test settings in ${file}`]),
    ];
  }

  const edits: string[] = [];
  for (const { from: oldPath, path: newPath, change } of await listChanges(at, trees)) {
    const file = oldPath ?? newPath;
    const isManifest = path.basename(file) === 'package.json' && !isTestFile(file);
    if (isManifest && change !== 'added') edits.push(...(await manifestEdits(file)));
    else if (!isManifest && (await runsChecks(file))) edits.push(`${VERBS[change]} ${file}`);
  }
  return edits;
}
