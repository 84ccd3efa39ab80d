/** This folder is the fleet's side of the sandbox. This file decides who gets one, and what the user lets into it. */
import path from 'node:path';
import { MusterError } from '../../base/error.ts';
import { isInside, realPathIfExists } from '../../base/files.ts';
import type { Config } from '../../config/load.ts';
import { requireSandbox } from '../../sandbox/available.ts';
import { refuseUnsupported } from '../../sandbox/git/supported.ts';
import type { SandboxGrants } from '../../state/sandbox-grants.ts';
import type { Context } from '../context.ts';

type Repository = { gitDir: string; checkout: string };

/** Throws for a writable path through which an agent could change what muster, git or the user's shell runs. */
export function grantsFrom({ paths }: Context, { sandbox }: Config, repository: Repository): SandboxGrants {
  const expand = (file: string) => path.resolve(file.replace(/^~/, () => paths.home));
  const real = (file: string) => realPathIfExists(file) ?? file;
  const { readable = [], writable = [], env = [] } = sandbox ?? {};
  const guarded = [paths.data, paths.userConfig, repository.gitDir].map(real);
  for (const typed of writable) {
    const opened = real(expand(typed));
    const reached = [real(paths.home), repository.checkout, ...guarded].find((each) =>
      isInside(opened, each),
    );
    const exposed = reached ?? guarded.find((each) => isInside(each, opened));
    if (exposed === undefined) continue;
    throw new MusterError(
      'usage',
      `sandbox.writable has ${typed}, which would let an agent change ${exposed}.`,
      {
        hint: `name a narrower path in ${paths.userConfig}`,
      },
    );
  }
  return { readable: readable.map(expand), writable: writable.map(expand), env };
}

type Choice = { sandbox?: boolean | undefined; host?: string | undefined };

/** Returns the grants if new agents are to be sandboxed. Throws if they are, and can't be. */
export async function chooseSandbox(
  ctx: Context,
  config: Config,
  repository: Repository,
  { sandbox = config.sandbox?.enabled, host }: Choice,
): Promise<SandboxGrants | undefined> {
  if (!sandbox) return undefined;
  if (host !== undefined) {
    throw new MusterError(
      'usage',
      `The sandbox is asked for, and muster makes none on a host such as ${host}.`,
      {
        hint: 'leave out --host, or let the host be the boundary with --no-sandbox',
      },
    );
  }
  const grants = grantsFrom(ctx, config, repository);
  refuseUnsupported(repository.gitDir);
  await requireSandbox(ctx.env);
  for (const file of [...grants.readable, ...grants.writable])
    if (!realPathIfExists(file)) ctx.warn(`${file} doesn't exist, so the sandbox won't have it.`);
  return grants;
}
