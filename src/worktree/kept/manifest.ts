/**
 * A kept folder holds what a removed agent's snapshot can't:
 *
 *   manifest.json   says what is there, and is written last
 *   files/          paths of the worktree: ignored files, nested repositories, filtered files as they were on disk
 *   admin/          the worktree's own git state: an operation in progress, its index, its submodules' repositories
 *   linked/N/       the git state of each worktree that the agent added inside its own
 *   objects.pack    the objects that this state needs and the snapshot lacks
 *   lfs/            the Git LFS content of the agent's commits
 */
import path from 'node:path';
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { parseJson, readIfExists, writeAtomic } from '../../base/files.ts';
import { objectId } from '../../state/record.ts';
import { refuseNewer } from '../../state/store.ts';

const VERSION = 1;

/** A manifest may come from a host, so no path in it can lead out of the folder that it is joined to. */
const innerPath = z.string().refine((text) => text.split('/').every((name) => !/^\.{0,2}$/.test(name)));

const manifestSchema = z.object({
  version: z.literal(VERSION),
  /** The id of the agent. */
  agent: z.string(),
  /** The user's checkout, whose config says for how long this is kept. */
  checkout: z.string(),
  /** The name that the agent's branch had. */
  branch: z.string(),
  bytes: z.number(),
  /** The paths in `files/`, as `RawPath`s. None is inside another. */
  paths: z.array(innerPath),
  /** Each submodule's folder, and where its repository is in `admin/`. */
  submodules: z.array(z.object({ folder: innerPath, repository: innerPath })),
  /** The folder of each worktree in `linked/`, and the name under which git had registered it. */
  linked: z.array(z.object({ folder: innerPath, name: innerPath })),
  /** Branches, tags and stash entries (oldest first) of a repository that is deleted along with the agent. */
  refs: z.record(z.string().regex(/^refs\/(heads|tags)\/\S+$/), objectId),
  stashes: z.array(z.object({ commit: objectId, message: z.string() })),
});

export type Manifest = z.infer<typeof manifestSchema>;

export const partsOf = (folder: string) => ({
  manifest: path.join(folder, 'manifest.json'),
  files: path.join(folder, 'files'),
  admin: path.join(folder, 'admin'),
  linked: path.join(folder, 'linked'),
  pack: path.join(folder, 'objects.pack'),
  lfs: path.join(folder, 'lfs'),
  /** The whole worktree, in the moment between its removal and the sorting of its files. */
  unsorted: path.join(folder, 'unsorted'),
});

export function writeManifest(folder: string, manifest: Omit<Manifest, 'version'>): void {
  writeAtomic(partsOf(folder).manifest, JSON.stringify({ version: VERSION, ...manifest }), { durable: true });
}

/** Returns undefined if the folder has expired, or was never finished. */
export function readManifest(folder: string): Manifest | undefined {
  const file = partsOf(folder).manifest;
  const text = readIfExists(file);
  if (text === undefined) return undefined;
  const json = parseJson(z.unknown(), text);
  refuseNewer(file, json, VERSION);
  const { data } = manifestSchema.safeParse(json);
  if (data) return data;
  throw new MusterError('failed', `${file} is damaged. It was left as it is.`, {
    hint: `copy what you need from ${folder}, then delete that folder and try again`,
  });
}
