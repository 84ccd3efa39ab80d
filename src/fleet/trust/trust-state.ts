/** Compares what a project's file says now with what the user last trusted, and records new trust. */

import path from 'node:path';
import { readIfExists, realPathIfExists } from '../../base/files.ts';
import { findProjectFile, type Layers, readLayers } from '../../config/load.ts';
import { adminDirAt } from '../../git/worktrees.ts';
import { type Guarded, readTrust, type TrustRecord, writeTrust } from '../../state/trust.ts';
import { readIncludePatterns } from '../../worktree/include-file.ts';
import type { Context } from '../context.ts';
import { type GuardedKey, guardedPart, untrustedKeys } from './settings.ts';

/** A checkout's own file, or the one that `--config` named in its place. */
export type Source = { checkout: string; file?: string | undefined };

export type TrustState = Pick<TrustRecord, 'path' | 'kind'> & {
  gitDir: string;
  checkout: string;
  /** The file that was read, or that would be if it were there. */
  file: string;
  layers: Layers;
  now: Guarded;
  record: TrustRecord | undefined;
  untrusted: GuardedKey[];
};

const real = (file: string) => realPathIfExists(file) ?? file;

/** Finds the repository without running git, because every command that reads config comes through here. */
function gitDirOf(checkout: string): string {
  const adminDir = adminDirAt(checkout);
  const common = readIfExists(path.join(adminDir, 'commondir'))?.trimEnd();
  return real(path.resolve(adminDir, common ?? '.'));
}

/** Finds the record to compare with. A checkout that has none uses the newest record of any other checkout. */
function recordFor(records: TrustRecord[], subject: Pick<TrustRecord, 'path' | 'kind'>) {
  const alike = records.filter(({ kind }) => kind === subject.kind);
  const own = alike.find((record) => record.path === subject.path);
  return own ?? (subject.kind === 'checkout' ? alike[0] : undefined);
}

export async function readTrustState(ctx: Context, { checkout, file }: Source): Promise<TrustState> {
  const layers = await readLayers({ userFile: ctx.paths.userConfig, checkout, file, warn: ctx.warn });
  const ownFile = findProjectFile(checkout) ?? path.join(checkout, 'muster.yaml');
  const subject =
    file === undefined || real(file) === real(ownFile)
      ? { kind: 'checkout' as const, path: real(checkout) }
      : { kind: 'file' as const, path: path.join(real(path.dirname(file)), path.basename(file)) };
  const gitDir = gitDirOf(checkout);
  const now = guardedPart(layers, await readIncludePatterns(checkout));
  const record = recordFor(readTrust(ctx.paths, gitDir), subject);
  const untrusted = untrustedKeys(now, record);
  return { ...subject, gitDir, checkout, file: file ?? ownFile, layers, now, record, untrusted };
}

/** Trusts the settings as they were when `state` was read, so a later edit is not trusted with them. */
export function grant(ctx: Context, state: TrustState, except: readonly GuardedKey[] = []): TrustState {
  const { gitDir, kind, now } = state;
  const isExcepted = ([key]: [string, unknown]) => except.some((each) => each === key);
  const before = state.record?.revoked ? {} : (state.record?.settings ?? {});
  const settings: Guarded = Object.fromEntries([
    ...Object.entries(now).filter((entry) => !isExcepted(entry)),
    ...Object.entries(before).filter(isExcepted),
  ]);
  const record = { version: 1 as const, path: state.path, kind, at: new Date().toISOString(), settings };
  writeTrust(ctx.paths, gitDir, record);
  return { ...state, record, untrusted: untrustedKeys(now, record) };
}
