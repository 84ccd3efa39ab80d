/** Adds files to a sandbox's /etc, where programs look for the settings that an administrator imposes. */
import fs from 'node:fs';
import path from 'node:path';
import { isInside } from '../base/files.ts';
import type { Mount } from './bubblewrap.ts';

/** It lies beside /etc, so that the relative links in it lead where they do outside. */
const REAL_ETC = '/.etc';

/**
 * Returns `mounts` with `added` among them, each of which is in a folder that /etc lacks. No folder can be made in a
 * read-only mount, so the real /etc is shown elsewhere, with all that covers parts of it, and its entries are linked to.
 */
export function withSystemSettings(mounts: readonly Mount[], added: readonly Mount[]): readonly Mount[] {
  if (added.length === 0) return mounts;
  const moved = mounts.map((mount): Mount => {
    if (!isInside('/etc', mount.at)) return mount;
    const at = path.join(REAL_ETC, path.relative('/etc', mount.at));
    const isShown = mount.kind === 'readable' || mount.kind === 'writable';
    return isShown ? { ...mount, at, source: mount.source ?? mount.at } : { ...mount, at };
  });
  const links = fs
    .readdirSync('/etc')
    .map((name): Mount => ({ kind: 'link', at: `/etc/${name}`, target: `..${REAL_ETC}/${name}` }));
  return [...moved, ...links, ...added];
}
