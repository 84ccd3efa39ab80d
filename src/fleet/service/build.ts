import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { version } from '../../../package.json';

export type Build = { id: string; version: string; builtAt: number };

const known = new Map<string, Build>();

/** Identifies the build that `self` runs. Its entry file names its chunks by their hashes, so it stands for them all. */
export function buildOf(self: readonly string[]): Build {
  const entry = self.at(-1) ?? '';
  const build = known.get(entry) ?? {
    id: createHash('sha256').update(fs.readFileSync(entry)).digest('hex').slice(0, 16),
    version,
    builtAt: Math.floor(fs.statSync(entry).mtimeMs),
  };
  known.set(entry, build);
  return build;
}

/** Of two builds at most one is the newer, so they never take turns at replacing each other's service. */
export function isNewer(build: Build, other: Build): boolean {
  const byVersion = build.version.localeCompare(other.version, 'en', { numeric: true });
  return build.id !== other.id && (byVersion || build.builtAt - other.builtAt) > 0;
}
