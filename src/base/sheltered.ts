/**
 * Runs a program that does harm if it is stopped halfway, as git does while it updates a checkout. The program has
 * its own process group and writes to a file, so neither Ctrl+C, nor a kill of muster's group, nor a broken pipe
 * reaches it.
 */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { type Argv, invocationAt, type Place } from './env.ts';
import { uniqueId } from './files.ts';
import { listProcesses, type Process } from './processes.ts';

/** The shell stays until the program ends, and bears the label as its name. A daemon that the program starts has none. */
const WRAPPER = '"$@"; exit $?';
/** The label is an argument, because macOS doesn't show a shell's environment. */
const LABEL_PREFIX = 'muster-sheltered:';
const MAX_OUTPUT_BYTES = 64 * 1024;

type Shelter = {
  /** A later command passes this to `isSheltering` to learn whether the program is still running. */
  label: string;
  /** The folder in which the output file is created. The file is unlinked as soon as it is open. */
  scratchDir: string;
};

const nameFor = (label: string) => LABEL_PREFIX + encodeURIComponent(label);

export async function runSheltered(
  place: Place,
  command: Argv,
  { label, scratchDir }: Shelter,
): Promise<{ code: number; output: string }> {
  const { argv, cwd, env } = invocationAt(place, command);
  const file = path.join(scratchDir, `muster-output-${uniqueId()}`);
  const descriptor = fs.openSync(file, 'wx+', 0o600);
  try {
    fs.unlinkSync(file);
    const child = spawn('/bin/sh', ['-c', WRAPPER, nameFor(label), ...argv], {
      cwd,
      env,
      detached: true,
      stdio: ['ignore', descriptor, descriptor],
    });
    await once(child, 'exit');
    const output = Buffer.alloc(MAX_OUTPUT_BYTES);
    const length = fs.readSync(descriptor, output, { position: 0 });
    return { code: child.exitCode ?? 1, output: output.toString('utf8', 0, length) };
  } finally {
    fs.closeSync(descriptor);
  }
}

export const isShelter = (entry: Process) => entry.commandLine().includes(`${WRAPPER} ${LABEL_PREFIX}`);

export function isSheltering(label: string): boolean {
  return listProcesses().some((entry) => entry.commandLine().includes(`${WRAPPER} ${nameFor(label)} `));
}
