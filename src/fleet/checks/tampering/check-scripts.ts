/** Finds the files that a check runs, as opposed to the files that it is about. */
import path from 'node:path';
import * as z from 'zod';
import type { Place } from '../../../base/env.ts';
import { parseJson } from '../../../base/files.ts';
import { tryGit } from '../../../git/git.ts';
import { splitShell } from '../../../permissions/shell.ts';
import { isTestFile } from './test-files.ts';

const INTERPRETER = /^(sh|bash|dash|zsh|source|\.|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php)$/;
/** After one of these, as in `node --check app.js`, the file is what is checked and is not run. */
const ONLY_PARSES = /^(-[cnl]|--check|check|lint)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|npm-run-all|run-s|run-p|turbo)$/;
const TASK_FILES: Record<string, string[]> = {
  make: ['Makefile', 'makefile', 'GNUmakefile'],
  just: ['justfile', 'Justfile'],
  task: ['Taskfile.yml', 'Taskfile.yaml'],
  rake: ['Rakefile'],
};

const RUNNER_KEYS = ['jest', 'mocha', 'ava', 'c8', 'nyc', 'eslintConfig', 'eslintIgnore'];
const TOOLING = /(^|\/)(scripts?|\.?ci)\/|\b(tests?|checks?|lint|verify|(gnu)?makefile|justfile)\b/i;
const MAX_SCRIPTS_READ = 20;

const manifestSchema = z.looseObject({ scripts: z.record(z.string(), z.string()).optional() });

/** Reads a file of `tree`. A file that isn't there reads as empty. */
export const readBlob = async (at: Place, tree: string, file: string) =>
  (await tryGit(at, ['cat-file', 'blob', `${tree}:${file}`])).stdout;

/** A package.json's scripts, and as `runner` its settings for test tools. */
export async function readManifest(at: Place, tree: string, file: string) {
  const manifest = parseJson(manifestSchema, (await readBlob(at, tree, file)).replace(/^\uFEFF/, ''));
  return {
    scripts: new Map(Object.entries(manifest?.scripts ?? {})),
    runner: JSON.stringify(RUNNER_KEYS.map((key) => manifest?.[key])),
  };
}

type CheckScripts = {
  files: Set<string>;
  /**
   * The scripts of package.json that a check runs, among them the pre and post scripts that would run if they existed.
   */
  scripts: Set<string>;
  /** Every word of every command, which tells the tools in use however they are started. */
  words: Set<string>;
};

export function findCheckScripts(
  commands: readonly string[],
  packageScripts: Map<string, string>,
): CheckScripts {
  const found: CheckScripts = { files: new Set(), scripts: new Set(), words: new Set() };
  const pending = [...commands];
  for (const command of pending) {
    let folder = '.';
    const addFile = (file: string) => found.files.add(path.join(folder, file));
    for (const part of splitShell(command)) {
      const [file = '', ...args] = part.type === 'run' ? part.words.map((word) => word ?? '') : [];
      const name = path.basename(file);
      const operands = args.filter((arg) => !arg.startsWith('-') && !/^run(-script)?$/.test(arg));
      const [operand = ''] = operands;
      for (const word of [name, ...operands]) found.words.add(word);
      if (name === 'cd') folder = path.join(folder, operand);
      if (file.includes('/')) addFile(file);
      if (INTERPRETER.test(name) && !ONLY_PARSES.test(args[0] ?? '')) addFile(operand);
      if (Object.hasOwn(TASK_FILES, name)) TASK_FILES[name]?.forEach(addFile);
      // Any operand may be the script, since a flag's value looks the same: npm --prefix app test.
      for (const called of PACKAGE_MANAGER.test(name) ? operands : []) {
        for (const script of ['pre', '', 'post'].map((when) => when + (called === 't' ? 'test' : called))) {
          if (!found.scripts.has(script)) pending.push(packageScripts.get(script) ?? '');
          found.scripts.add(script);
        }
      }
    }
  }
  return found;
}

/** The commands in a shell script or a makefile. */
function commandsIn(file: string, text: string): string[] {
  if (/makefile$/i.test(file))
    return [...text.matchAll(/^\t[@+-]*(.+)/gm)].map(([, trialSettings = '']) => trialSettings);
  return /\.(ba)?sh$/.test(file) || /^#!.*sh\b/.test(text) ? [text] : [];
}

/**
 * Finds what the checks run, as `findCheckScripts` does, and follows shell scripts and makefiles in `tree` to what they
 * run in turn.
 */
export async function traceCheckScripts(
  at: Place,
  tree: string,
  checks: readonly string[],
): Promise<CheckScripts> {
  const { scripts } =
    checks.length > 0 ? await readManifest(at, tree, 'package.json') : { scripts: new Map<string, string>() };
  const commands = [...checks];
  const read = new Set<string>();
  const direct = findCheckScripts(checks, scripts).files;
  for (;;) {
    const found = findCheckScripts(commands, scripts);
    // A script also runs the code under test, which an attempt is meant to change. So of the files that scripts run,
    // only those named like tooling count.
    const files = [...found.files].filter((file) => direct.has(file) || TOOLING.test(file));
    const next = files.find((file) => !read.has(file) && !isTestFile(file));
    if (next === undefined || read.size >= MAX_SCRIPTS_READ) return { ...found, files: new Set(files) };
    read.add(next);
    commands.push(...commandsIn(next, await readBlob(at, tree, next)));
  }
}
