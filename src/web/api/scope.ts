/** Limits the folders in which a page may work. The roots are the folders that were given to `muster web`. */
import fs from 'node:fs';
import path from 'node:path';
import { MusterError } from '../../base/error.ts';
import { isInside } from '../../base/files.ts';
import { listed } from '../../base/text/words.ts';
import type { Context } from '../../fleet/context.ts';
import { listFormerCheckouts } from '../../fleet/undo/former-checkouts.ts';
import { readAgents } from '../../state/store.ts';

/** Gives the real path of a folder inside the roots. A missing folder and an outside one both give undefined. */
export function insideRoots(roots: readonly string[], folder: string): string | undefined {
  try {
    const real = fs.realpathSync.native(folder);
    const isAllowed = path.isAbsolute(folder) && roots.some((root) => isInside(root, real));
    return isAllowed && fs.statSync(real).isDirectory() ? real : undefined;
  } catch {
    return undefined;
  }
}

export function outsideRoots(roots: readonly string[], folder: string): MusterError {
  return new MusterError('usage', `There is no folder ${folder} inside ${listed([...roots])}.`, {
    hint: 'start the server with: muster web --root DIR',
  });
}

/** The calls and topics that may also be about a repository whose agents have all been killed. */
const ABOUT_THE_PAST = ['history', 'undo'];

/**
 * Returns the function that checks the folder of a request for the call or topic `name`. Besides the roots it allows
 * every repository in which it has seen agents, even after they are gone, so that a view that is open keeps working.
 */
export function createScope(ctx: Context, roots: readonly string[]) {
  const checkouts = new Set<string>();
  return (name: string, cwd = roots[0] ?? ctx.cwd): string => {
    const real = insideRoots(roots, cwd);
    if (real) return real;
    for (const { checkout } of readAgents(ctx.paths)) checkouts.add(checkout);
    if (checkouts.has(cwd)) return cwd;
    if (ABOUT_THE_PAST.includes(name) && listFormerCheckouts(ctx).includes(cwd)) return cwd;
    throw outsideRoots(roots, cwd);
  };
}
