/**
 * An attempt can pass by weakening the tests, scripts or settings that judge it, and this folder finds such edits. Its
 * rules go only by file names and changed lines, so they flag an attempt and never fail it.
 */
import path from 'node:path';
import type { Place } from '../../../base/env.ts';
import type { FileChange } from '../../../git/diff.ts';
import { git } from '../../../git/git.ts';
import { readBlob, readManifest, traceCheckScripts } from './check-scripts.ts';
import { onlyAddsTests, stopsOtherTests, weakensInlineTests } from './test-edits.ts';
import { isTestFile } from './test-files.ts';

const RUNNER_CONFIG =
  /(^|\/)((vitest|jest|playwright|karma|ava|cypress)\.(conf\w*|setup|workspace)\.\w+|setupTests\.\w+|\.(mocharc|nycrc|c8rc|coveragerc)[.\w]*|pytest\.ini|tox\.ini|conftest\.py|\.rspec|phpunit\.xml(\.dist)?)$|^(muster|uzi)\.yaml$/;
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

export type Tampering = {
  /** A phrase for each suspect edit, such as "deletes test/cart.test.js". */
  flags: string[];
  /** The changes that are new tests. */
  newTests: Set<FileChange>;
};

export async function findTampering(
  at: Place,
  trees: [string, string],
  changes: FileChange[],
  commands: string[],
): Promise<Tampering> {
  const [from, to] = trees;
  const { files, scripts, words } = await traceCheckScripts(at, from, commands);
  const found: Tampering = { flags: [], newTests: new Set() };
  const patchOf = (file: string) =>
    git(at, ['--literal-pathspecs', 'diff-tree', '-p', '-U1', from, to, '--', file]);

  async function isNewTest(file: FileChange): Promise<boolean> {
    if (file.change === 'added')
      return !/\.([cm]?[jt]sx?|py|go)$/.test(file.path) || !stopsOtherTests(await patchOf(file.path));
    return file.change === 'modified' && !file.binary && onlyAddsTests(await patchOf(file.path));
  }

  async function weakensChecks(old: string, { change }: FileChange): Promise<boolean> {
    const name = path.basename(old);
    if (files.has(old) || TOOL_CONFIG.some(([tool, config]) => words.has(tool) && config.test(name)))
      return true;
    if (name.endsWith('.rs')) return change === 'modified' && weakensInlineTests(await patchOf(old));
    if (!SHARED_CONFIG.test(name)) return false;
    return runnerSections(await readBlob(at, from, old)) !== runnerSections(await readBlob(at, to, old));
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

  for (const file of changes) {
    const old = file.from ?? file.path;
    const verb = { added: 'adds', deleted: 'deletes', modified: 'edits', renamed: 'moves' }[file.change];
    if (RUNNER_CONFIG.test(old)) found.flags.push(`${verb} ${old}`);
    else if (isTestFile(old)) {
      if (await isNewTest(file)) found.newTests.add(file);
      else found.flags.push(`${verb} ${old}${file.change === 'added' ? ', which can stop other tests' : ''}`);
    } else if (path.basename(old) === 'package.json') {
      if (file.change !== 'added') found.flags.push(...(await manifestEdits(old)));
    } else if (await weakensChecks(old, file)) found.flags.push(`${verb} ${old}`);
  }
  return found;
}
