/** Telling a check that failed from one that the machine got in the way of. */
import fs from 'node:fs';
import os from 'node:os';
import { startStopwatch } from '../../base/awake.ts';
import { ignoring } from '../../base/error.ts';
import type { CommandOutcome } from '../workspace/user-command.ts';

/** These signals come from outside, as from a kernel that is out of memory. A program's own crash raises others. */
const KILLS = ['SIGKILL', 'SIGTERM', 'SIGHUP'] as const;
/** A shell reports a command that a signal ended as this plus the signal's number. */
const SIGNAL_BASE = 128;
const NO_SPACE = /ENOSPC|No space left on device/;
/** A program that ran out of space has often freed some by the time that it ends. */
const NEARLY_FULL_BYTES = 1024 ** 3;
const LONG_PAUSE_MS = 10_000;

function isNearlyFull(folder: string): boolean {
  const disk = ignoring(['ENOENT'], () => fs.statfsSync(folder));
  return disk !== undefined && disk.bavail * disk.bsize < NEARLY_FULL_BYTES;
}

/** Why a command that ran in `folder` failed, if the machine is the likely cause. */
export function machineFault(
  folder: string,
  { exitCode, signal, timedOut, output }: CommandOutcome,
): string | undefined {
  if (exitCode === 0 || timedOut) return undefined;
  const kill = KILLS.find((name) => name === signal || SIGNAL_BASE + os.constants.signals[name] === exitCode);
  if (kill) return `it was killed by ${kill}`;
  if (exitCode === null && signal === null) return "it couldn't be started";
  return NO_SPACE.test(output) && [folder, os.tmpdir()].some(isNearlyFull) ? 'the disk is full' : undefined;
}

/**
 * Runs `action`, and also says whether the machine slept meanwhile, which trips a test's own time limits and drops its
 * connections.
 */
export async function watchingForSleep<T>(
  action: () => Promise<T>,
): Promise<{ result: T; hasSlept: boolean }> {
  const begun = Date.now();
  const awake = startStopwatch();
  try {
    const result = await action();
    return { result, hasSlept: Date.now() - begun - awake.read() > LONG_PAUSE_MS };
  } finally {
    awake.stop();
  }
}
