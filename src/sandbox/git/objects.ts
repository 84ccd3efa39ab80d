/**
 * Copies the objects that were made in a sandbox into the repository. They travel as a pack, so the git that receives
 * them works out each one's id itself, and no file that the sandbox wrote can stand in for another object. The private
 * copies stay, so neither a crash nor the user's `git gc` can lose one.
 */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Place } from '../../base/env.ts';
import { MusterError, toProblem } from '../../base/error.ts';
import { listIfExists, removeAll, uniqueId } from '../../base/files.ts';
import { openPlainFile } from '../../base/plain-file.ts';
import { git, splitLines, tryGit } from '../../git/git.ts';
import type { Layout, Site } from './layout.ts';

/** git's own limit, above which it keeps a fetched pack whole. */
const MOST_UNPACKED = 100;

const NO_FETCH = { GIT_NO_LAZY_FETCH: '1' };

const named = (folder: string, pattern: RegExp) => listIfExists(folder).filter((name) => pattern.test(name));

/** The names of what the private folder stores. Nothing is opened, so a link there can do no harm. */
export function listStored({ common }: Layout) {
  const [objects, lfs] = [path.join(common, 'objects'), path.join(common, 'lfs/objects')];
  const fanOut = (folder: string) => named(folder, /^[0-9a-f]{2}$/).map((name) => path.join(folder, name));
  return {
    loose: fanOut(objects).flatMap((folder) =>
      named(folder, /^([0-9a-f]{38}|[0-9a-f]{62})$/).map((rest) => path.basename(folder) + rest),
    ),
    packs: named(path.join(objects, 'pack'), /^pack-[0-9a-f]+\.idx$/),
    lfs: fanOut(lfs)
      .flatMap(fanOut)
      .flatMap((folder) => named(folder, /^[0-9a-f]{64}$/)),
  };
}

export type Stored = ReturnType<typeof listStored>;

async function listPacked({ layout, inside }: Site, pack: string): Promise<string[]> {
  const stdin = openPlainFile(path.join(layout.common, 'objects/pack', pack));
  if (stdin === undefined) return [];
  const { stdout } = await tryGit(inside, ['show-index'], { stdin }).finally(() => fs.closeSync(stdin));
  return stdout.match(/(?<=^\d+ )[0-9a-f]{40,64}\b/gm) ?? [];
}

async function findObjects(at: Site['inside'], ids: readonly string[]): Promise<Set<string>> {
  const input = `${ids.join('\n')}\n`;
  const args = ['cat-file', '--batch-check=%(objectname) %(objecttype)'];
  const lines = splitLines(await git(at, args, { input, env: NO_FETCH }));
  return new Set(lines.flatMap((line) => /^(\w+) (?!missing)/.exec(line)?.[1] ?? []));
}

async function transfer({ layout, inside, outside }: Site, ids: readonly string[]): Promise<void> {
  const file = path.join(layout.root, `incoming-${uniqueId()}`);
  const [stdout, stdin] = [fs.openSync(file, 'wx'), fs.openSync(file, 'r')];
  removeAll(file);
  try {
    const input = `${ids.join('\n')}\n`;
    await git(inside, ['pack-objects', '--quiet', '--stdout', '--window=0'], {
      input,
      stdout,
      env: NO_FETCH,
    });
    const receive = ids.length > MOST_UNPACKED ? ['index-pack', '--stdin'] : ['unpack-objects', '-q'];
    await git(outside, receive, { stdin, env: NO_FETCH });
  } finally {
    for (const descriptor of [stdout, stdin]) fs.closeSync(descriptor);
  }
}

/** Brings in each of the `loose` objects, and each object in `packs`, that the repository lacks. */
export async function importObjects(site: Site, { loose, packs }: Stored): Promise<void> {
  const ids = [...loose, ...(await Promise.all(packs.map((pack) => listPacked(site, pack)))).flat()];
  if (ids.length === 0) return;
  const present = await findObjects(site.outside, ids);
  const wanted = [...new Set(ids)].filter((id) => !present.has(id));
  if (wanted.length === 0) return;
  try {
    await transfer(site, wanted);
  } catch (error) {
    if (toProblem(error).kind === 'timeout') throw error;
    // A power cut can leave an empty object, which must not hold up the others.
    const readable = await findObjects(site.inside, wanted);
    if (readable.size > 0) await transfer(site, [...readable]);
  }
}

/** Brings in the Git LFS content that `store` lacks. A file is taken only if its name is the hash of what it holds. */
export async function importLfs({ layout }: Site, { lfs }: Stored, store: string): Promise<void> {
  for (const oid of lfs) {
    const entry = path.join(oid.slice(0, 2), oid.slice(2, 4), oid);
    const to = path.join(store, entry);
    const fd = fs.existsSync(to) ? undefined : openPlainFile(path.join(layout.common, 'lfs/objects', entry));
    if (fd === undefined) continue;
    const staged = `${to}.${uniqueId()}.tmp`;
    const hash = createHash('sha256');
    const source = fs.createReadStream('', { fd });
    try {
      fs.mkdirSync(path.dirname(to), { recursive: true });
      await pipeline(
        source.on('data', (chunk) => hash.update(chunk)),
        fs.createWriteStream(staged),
      );
      if (hash.digest('hex') === oid) fs.renameSync(staged, to);
    } finally {
      source.destroy();
      removeAll(staged);
    }
  }
}

/** Throws unless the repository has all that `commit` leads to. A ref to less than that would break the user's `git gc`. */
export async function requireComplete(
  outside: Place,
  commit: string,
  known: string | undefined,
): Promise<void> {
  const flags = ['--objects', '--quiet', '--missing=allow-promisor'];
  const args = ['rev-list', ...flags, commit, '--not', known ?? '--branches', '--'];
  const { code } = await tryGit(outside, args, { env: NO_FETCH });
  if (code === 0) return;
  throw new MusterError(
    'failed',
    `The sandbox's git folder is damaged: part of commit ${commit} is missing.`,
    {
      hint: `stop the agent and move ${path.dirname(outside.cwd)} away. It then has its files as they are, on its last sound commit`,
    },
  );
}
