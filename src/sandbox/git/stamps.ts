/** Tells without running git whether there may be anything to exchange. A stamp changes whenever its subject does. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { ignoring } from '../../base/error.ts';
import { listIfExists, lstatIfExists } from '../../base/files.ts';
import { readBorrowed, type Site } from './layout.ts';
import { listStored } from './objects.ts';

export const stampsSchema = z
  .object({
    settings: z.string(),
    shallow: z.string(),
    real: z.string(),
    own: z.string(),
    stored: z.string(),
  })
  .partial();

export type Stamps = z.infer<typeof stampsSchema>;

export const EXCHANGED_REFS = ['refs/heads', 'refs/tags', 'refs/remotes'];

const digest = (parts: unknown) => createHash('sha1').update(JSON.stringify(parts)).digest('base64');

const describe = (stat: fs.Stats | undefined) => stat && `${stat.ino} ${stat.size} ${stat.ctimeMs}`;

/** git replaces a ref's file whenever the ref moves. Links are not followed. */
function describeTree(entry: string): unknown {
  const stat = lstatIfExists(entry);
  if (!stat?.isDirectory()) return describe(stat);
  return listIfExists(entry).map((name) => [name, describeTree(path.join(entry, name))]);
}

const describeRefs = (gitDir: string) =>
  [...EXCHANGED_REFS, 'packed-refs', 'reftable/tables.list'].map((name) =>
    describeTree(path.join(gitDir, name)),
  );

export const stampRefs = (gitDir: string) => digest(describeRefs(gitDir));

export function stampSettings({ layout, gitDir }: Site): string {
  const statOf = (file: string) =>
    ignoring(['ENOTDIR', 'EACCES'], () => fs.statSync(file, { throwIfNoEntry: false }));
  return digest([layout.root, gitDir, readBorrowed(layout)?.sources.map((file) => describe(statOf(file)))]);
}

export const stampOwnRefs = ({ layout, branch }: Site) =>
  branch && digest([describeRefs(layout.common), describeTree(path.join(layout.admin, 'HEAD'))]);

export function takeStamps(site: Site): Stamps {
  const { layout, gitDir, branch } = site;
  return {
    settings: stampSettings(site),
    shallow: digest([describeTree(path.join(gitDir, 'shallow'))]),
    real: branch && digest([branch, describeRefs(gitDir)]),
    own: stampOwnRefs(site),
    // A `git gc` may have dropped objects that were brought in before, and it shows in the folder of packs.
    stored: digest([listStored(layout), describe(lstatIfExists(path.join(gitDir, 'objects/pack')))]),
  };
}
