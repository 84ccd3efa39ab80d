import type { Env } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import type { Argv, Machine } from '../machines/machine.ts';

/** A local folder and one on a remote machine. Both must exist. */
export type Folders = { here: string; there: string };

const pack = (folder: string): Argv => ['tar', '-c', '-f', '-', '-C', folder, '.'];

/** Modes are kept, and owners are not. These flags mean the same to GNU tar, bsdtar and BusyBox. */
const unpack = (folder: string): Argv => ['tar', '-x', '-p', '-o', '-f', '-', '-C', folder];

/** Streams what is in one folder into the other, by tar at both ends. */
export async function copyFolder(
  machine: Machine,
  direction: 'fetch' | 'send',
  { here, there }: Folders,
  signal: AbortSignal,
): Promise<void> {
  const { execa } = await import('execa');
  const [reader, writer] =
    direction === 'fetch'
      ? [machine.command(pack(there)), unpack(here)]
      : [pack(here), machine.command(unpack(there))];
  // The tar of macOS would otherwise add a `._` file for each file with extended attributes.
  const env: Env = { ...machine.env, COPYFILE_DISABLE: '1', TAR_OPTIONS: undefined };
  const options = { cwd: '/', env, extendEnv: false, cancelSignal: signal, buffer: { stdout: false } };
  try {
    await execa(reader[0], reader.slice(1), { ...options, stdin: 'ignore' }).pipe(
      writer[0],
      writer.slice(1),
      options,
    );
  } catch (cause) {
    signal.throwIfAborted();
    const output =
      cause instanceof Error && 'stderr' in cause ? String(cause.stderr || cause.message) : undefined;
    const way = direction === 'fetch' ? 'from' : 'to';
    throw new MusterError('failed', `tar couldn't copy files ${way} ${machine.host.name}.`, {
      output,
      cause,
    });
  }
}
