/** A mirror is a host's bare copy of the repository. It holds only the commits that it has been sent. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { makePrivateDir, readIfExists, writeAtomic } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { repositoryOf } from '../../fleet/agent/locations.ts';
import type { Context } from '../../fleet/context.ts';
import { checkTools } from '../../fleet/doctor/tools.ts';
import { git } from '../../git/git.ts';
import { readSetting } from '../../git/repository.ts';
import { mirrorLock } from '../../state/locks.ts';
import { repositoryKey } from '../../state/paths.ts';
import type { Agent } from '../../state/record.ts';
import { machineOf } from '../machines/find-machine.ts';
import { type Link, linkTo } from '../transport/link.ts';
import type { Step } from '../transport/stream.ts';

/**
 * The prefix of a mirror's refs for commits that are sent or fetched for one agent. They are deleted with the
 * agent.
 */
export const transitRefs = (id: string) => `refs/muster/transit/${id}`;

const mirrorInput = z.object({
  key: z.string().regex(/^\w+$/),
  format: z.enum(['sha1', 'sha256']),
  /** The user's name and email, for the commits that agents make on the host. */
  identity: z.object({ name: z.string().optional(), email: z.string().optional() }),
});

/** Creates or updates a mirror on the host, and gives its path. */
export const MIRROR: Step<z.infer<typeof mirrorInput>, string> = {
  name: 'mirror',
  input: mirrorInput,
  output: z.string().startsWith('/'),
  run: (ctx, { key, format, identity }) =>
    withLock(mirrorLock(ctx.paths, key), async () => {
      const lack = (await checkTools(ctx)).find(({ level }) => level === 'problem');
      if (lack)
        throw new MusterError('failed', `On the host: ${lack.message}`, { hint: `${lack.hint} there` });
      const dir = path.join(ctx.paths.data, 'mirrors', `${key}.git`);
      makePrivateDir(dir);
      await git(ctx, ['init', '--quiet', '--bare', `--object-format=${format}`, dir]);
      // Filters are off, because content that one such as LFS stores aside would be in no snapshot.
      makePrivateDir(path.join(dir, 'info'));
      writeAtomic(path.join(dir, 'info/attributes'), '* -filter\n');
      const settings = {
        'receive.shallowUpdate': 'true',
        'user.name': identity.name,
        'user.email': identity.email,
      };
      for (const [name, value] of Object.entries(settings))
        if (value) await git(ctx, ['config', '--file', path.join(dir, 'config'), name, value]);
      return fs.realpathSync.native(dir);
    }),
};

/**
 * Names an agent's mirror. A shallow mirror can't take older history, so a repository that has been deepened
 * gets another.
 */
export const mirrorKey = ({ mirror, git_dir }: Agent) =>
  mirror ?? repositoryKey(git_dir + (readIfExists(path.join(git_dir, 'shallow')) ?? ''));

type Mirror = { path: string; firstPush?: Promise<unknown> };

const mirrors = new WeakMap<Link, Map<string, Promise<Mirror>>>();

async function openMirror(ctx: Context, agent: Agent, link: Link): Promise<Mirror> {
  const here = repositoryOf(ctx, agent);
  const [format, name, email] = await Promise.all([
    git(here, ['rev-parse', '--show-object-format']),
    readSetting(here, 'user.name'),
    readSetting(here, 'user.email'),
  ]);
  const input = mirrorInput.parse({ key: mirrorKey(agent), format, identity: { name, email } });
  return { path: await link.ask(ctx, MIRROR, input) };
}

/** Gives the agent's mirror. The host is asked to create it once for each connection. */
export async function mirrorFor(ctx: Context, agent: Agent) {
  const link = linkTo(machineOf(ctx, agent));
  const known = mirrors.get(link) ?? new Map<string, Promise<Mirror>>();
  const key = mirrorKey(agent);
  const opening = known.get(key) ?? openMirror(ctx, agent, link);
  mirrors.set(link, known.set(key, opening));
  const mirror = await opening.catch((error) => {
    known.delete(key);
    throw error;
  });
  const repositories = { here: repositoryOf(ctx, agent), there: mirror.path };
  return {
    path: mirror.path,
    fetch: (refspec: string) => link.fetch(ctx, repositories, refspec),
    /** Sends a commit with its history. Agents that start together wait for the first, which sends the most. */
    sendCommit(commit: string): Promise<void> {
      const push = () => link.push(ctx, repositories, `${commit}:${transitRefs(agent.id)}/${commit}`);
      const pushing = mirror.firstPush ? mirror.firstPush.then(push) : push();
      mirror.firstPush ??= pushing.catch(() => {});
      return pushing;
    },
  };
}
