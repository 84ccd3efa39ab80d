/** Says whether this machine can make a sandbox, and if not, what to do. muster never runs an agent without one instead. */
import fs from 'node:fs';
import type { Env } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { readIfExists } from '../base/files.ts';
import { run } from '../base/run.ts';
import { fileSystemArguments, findBubblewrap, ISOLATION, RESTORE_KEYS } from './bubblewrap.ts';
import { systemMounts } from './layout.ts';
import { hasSystemCallFilter } from './system-calls.ts';

const USE_A_HOST = 'keep agents away from this machine with --no-sandbox --host NAME; see docs/hosts.md';

/** Returns bubblewrap's path. */
export function requireBubblewrap(env: Env): string {
  if (process.platform !== 'linux')
    throw new MusterError('failed', 'The sandbox needs Linux.', { hint: USE_A_HOST });
  if (!hasSystemCallFilter())
    throw new MusterError('failed', 'The sandbox needs an x86-64 or arm64 processor.', { hint: USE_A_HOST });
  const bwrap = findBubblewrap(env);
  if (bwrap) return bwrap;
  throw new MusterError('failed', 'The sandbox needs bubblewrap, and bwrap is not on PATH.', {
    hint: "install your system's package, as with: sudo apt install bubblewrap",
  });
}

/** Chooses the fix for a bubblewrap that failed with `output`. `setting` reads a file in /proc/sys. */
export function fixFor(bwrap: string, output: string, setting: (name: string) => string | undefined): string {
  if (output.includes('default-signal')) return 'install GNU coreutils 8.31 or later';
  if (setting('kernel/apparmor_restrict_unprivileged_userns') === '1') {
    const profile = `abi <abi/4.0>, profile bwrap ${bwrap} flags=(unconfined) { userns, }`;
    return `AppArmor restricts user namespaces, so let bubblewrap use them: echo '${profile}' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`;
  }
  if (setting('kernel/unprivileged_userns_clone') === '0')
    return 'turn user namespaces on: sudo sysctl kernel.unprivileged_userns_clone=1';
  if (setting('user/max_user_namespaces') === '0')
    return 'turn user namespaces on: sudo sysctl user.max_user_namespaces=16384';
  return 'it needs user namespaces and a /proc of its own, which a container allows only if it is privileged';
}

/** Makes a sandbox with nothing to do, and throws with the fix if that fails. */
export async function requireSandbox(env: Env): Promise<void> {
  const bwrap = requireBubblewrap(env);
  const args = [...ISOLATION, ...fileSystemArguments(systemMounts()), '--', ...RESTORE_KEYS];
  const { code, stderr } = await run({ cwd: '/', env }, bwrap, args);
  if (code === 0) return;
  throw new MusterError('failed', "bubblewrap can't make a sandbox on this machine.", {
    output: stderr,
    hint: fixFor(fs.realpathSync(bwrap), stderr, (name) => readIfExists(`/proc/sys/${name}`)?.trim()),
  });
}
