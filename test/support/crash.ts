import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { listIfExists } from '../../src/base/files.ts';
import { isAlive } from '../../src/base/processes.ts';
import { CLI } from './sandbox.ts';

const PRELOAD = path.join(import.meta.dirname, 'crash-preload.cjs');
const lines = (file) => fs.readFileSync(file, 'utf8').split('\n').slice(0, -1);

const logOf = (box) => path.join(box.root, 'steps');

/** The steps that the last command run by `crash` took. */
export const stepsTaken = (box) => lines(logOf(box));

/** A lock that was half released is respected for ten seconds. This saves waiting for them. */
function ageEmptyLocks({ paths }) {
  const locks = [`${paths.state}.lock`, ...listIfExists(paths.lock('')).map(paths.lock)];
  for (const lock of locks.filter((dir) => fs.existsSync(dir) && listIfExists(dir).length === 0))
    fs.utimesSync(lock, 0, 0);
}

/**
 * Runs the built command until step `at` (see crash-preload.cjs), and waits for the programs that it left
 * running. Gives the step that it died at, or undefined if it finished first.
 */
export async function crash(box, args, at) {
  const log = logOf(box);
  const ran = await execa(process.execPath, ['--require', PRELOAD, CLI, ...args], {
    cwd: box.repo.dir,
    env: { ...box.env, CRASH_LOG: log, CRASH_AT: String(at.source ?? at) },
    extendEnv: false,
    reject: false,
    stdin: 'ignore',
  });
  if (ran.signal !== 'SIGKILL') {
    expect(ran.exitCode, ran.stderr).toBe(0);
    return undefined;
  }
  await expect.poll(() => lines(`${log}.pids`).map(Number).filter(isAlive), { interval: 10 }).toEqual([]);
  ageEmptyLocks(box);
  return lines(log).at(-1);
}
