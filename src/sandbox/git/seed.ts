/** Makes a private git folder from the real one, and makes good what a sandbox has deleted of it. */
import fs from 'node:fs';
import path from 'node:path';
import { MusterError } from '../../base/error.ts';
import { listIfExists, lstatIfExists, makePrivateDir, readIfExists, removeAll } from '../../base/files.ts';
import { run } from '../../base/run.ts';
import { branchRef, resolveCommit } from '../../git/refs.ts';
import { branchAt } from '../../git/worktrees.ts';
import { GIVEN_SETTINGS, type Layout, readBorrowed, SHARED_STORE, type Site } from './layout.ts';
import type { Refs } from './plan-refs.ts';

/** Without any of these, git doesn't know the folder for a repository. */
export function isWhole({ common, admin }: Layout): boolean {
  const vital = [
    ...['HEAD', 'config', 'refs', 'objects/info/alternates'].map((name) => path.join(common, name)),
    ...['HEAD', 'commondir'].map((name) => path.join(admin, name)),
  ];
  return vital.every((file) => lstatIfExists(file));
}

const COPIED_FROM_ADMIN = /^(commondir|gitdir|index(\.spare)?|sharedindex\..*|info|logs|modules)$/;

function writeFiles(folder: string, files: Record<string, string | undefined>): void {
  for (const [name, content] of Object.entries(files)) {
    makePrivateDir(path.dirname(path.join(folder, name)));
    if (content !== undefined) fs.writeFileSync(path.join(folder, name), content);
  }
}

async function writeCommon(
  { layout, gitDir, outside, branch }: Site,
  to: string,
  config: string,
  refs: Refs,
) {
  const users = await branchAt({ ...outside, env: { ...outside.env, GIT_DIR: gitDir }, adminDir: gitDir });
  const own = branch && branchRef(branch);
  const alternates = [path.join(SHARED_STORE, 'objects'), ...(readBorrowed(layout)?.alternates ?? [])];
  for (const folder of ['objects/pack', 'refs/heads', 'refs/tags', 'hooks', 'info', 'worktrees'])
    makePrivateDir(path.join(to, folder));
  writeFiles(to, {
    // git then refuses to check out the user's branch inside, as it would outside.
    HEAD: `ref: ${branchRef(users ?? 'detached-head')}\n`,
    config,
    'packed-refs': [...refs].map(([ref, id]) => (ref === own ? '' : `${id} ${ref}\n`)).join(''),
    // Were the agent's branch packed too, the loss of this file would look like a reset to where it began.
    ...(own && refs.has(own) && { [own]: `${refs.get(own)}\n` }),
    'objects/info/alternates': `${alternates.join('\n')}\n`,
    shallow: readIfExists(path.join(gitDir, 'shallow')),
  });
}

/** The private folder keeps its refs in files, even if the real one has a reftable. */
async function writeAdmin({ adminDir, outside }: Site, to: string, refs: Refs) {
  makePrivateDir(to);
  for (const name of listIfExists(adminDir).filter((each) => COPIED_FROM_ADMIN.test(each))) {
    const options = { recursive: true, preserveTimestamps: true, verbatimSymlinks: true };
    fs.cpSync(path.join(adminDir, name), path.join(to, name), options);
  }
  const branch = await branchAt({ ...outside, adminDir });
  const commit = branch ? refs.get(branchRef(branch)) : await resolveCommit(outside, 'HEAD');
  writeFiles(to, { HEAD: branch ? `ref: ${branchRef(branch)}\n` : `${commit}\n` });
  if (!commit || fs.existsSync(path.join(to, 'logs/HEAD'))) return;
  const now = Math.floor(Date.now() / 1000);
  writeFiles(to, { 'logs/HEAD': `${'0'.repeat(commit.length)} ${commit} muster <> ${now} +0000\n` });
}

/** Adds the files of `from` that `to` lacks. It runs inside, because a link in `to` could lead a write anywhere. */
async function fillIn({ inside }: Site, from: string, to: string): Promise<void> {
  const { stderr, code } = await run(inside, 'cp', ['-RPn', `${from}/.`, to]);
  // Some versions of cp exit with 1, and say nothing, when they leave a file alone.
  if (code !== 0 && stderr !== '' && !/not replacing/.test(stderr))
    throw new MusterError('failed', "Couldn't repair the sandbox's git folder.", { output: stderr });
}

/** `config` is the text of the folder's config file, and `refs` are the real repository's. */
export async function seed(site: Site, config: string, refs: Refs): Promise<void> {
  const { layout, gitDir, adminDir } = site;
  const isNew = !fs.existsSync(layout.common);
  const staging = path.join(layout.settings, 'seed');
  const [common, admin] = [path.join(staging, 'common'), path.join(staging, 'admin')];
  removeAll(staging);
  await Promise.all([writeCommon(site, common, config, refs), writeAdmin(site, admin, refs)]);
  if (isNew) {
    removeAll(layout.admin);
    fs.renameSync(admin, layout.admin);
    fs.renameSync(common, layout.common);
  } else {
    await fillIn(site, path.join(GIVEN_SETTINGS, 'seed/common'), gitDir);
    await fillIn(site, path.join(GIVEN_SETTINGS, 'seed/admin'), adminDir);
  }
  removeAll(staging);
}

/** Passes on where a shallow clone's history now ends, which moves when the user fetches. */
export async function giveShallow({ gitDir, inside }: Site): Promise<void> {
  const file = path.join(gitDir, 'shallow');
  const input = readIfExists(file);
  await (input ? run(inside, 'tee', [file], { input }) : run(inside, 'rm', ['-f', file]));
}
