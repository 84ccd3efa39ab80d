/** Reads one pull request through `gh`, and finds the remotes by which it is fetched and pushed to. */
import * as z from 'zod';
import type { Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { parseJson } from '../base/files.ts';
import { findForge } from './forge-url.ts';
import { gh } from './gh.ts';
import { askGit, git, splitLines } from './git.ts';
import type { Remote } from './remotes.ts';

const ADDRESS = /^(https?:\/\/[\w.:-]+\/[\w.-]+\/[\w.-]+)\/pull\/(\d{1,9})(?:[/?#]\S*)?$/;
const NAME = z.string().regex(/^[\w.-]+$/);

const viewSchema = z.object({
  number: z.int(),
  url: z.string().regex(ADDRESS),
  state: z.string(),
  baseRefName: z.string(),
  headRefName: z.string(),
  isCrossRepository: z.boolean(),
  // Both are empty if the fork has been deleted.
  headRepository: z.object({ name: NAME }).nullable().catch(null),
  headRepositoryOwner: z.object({ login: NAME }).nullable().catch(null),
});

export type RequestView = z.infer<typeof viewSchema>;

/** `typed` is a number, with or without `#`, or an address. */
export async function viewRequest(at: Place, typed: string): Promise<RequestView> {
  const [, home, inAddress] = ADDRESS.exec(typed.trim()) ?? [];
  const wanted = home ? `${home}/pull/${inAddress}` : /^#?(\d{1,9})$/.exec(typed.trim())?.[1];
  if (!wanted)
    throw new MusterError('usage', `"${typed}" is not a pull request.`, {
      hint: 'give its number or its address',
    });
  const fields = Object.keys(viewSchema.shape).join(',');
  const view = parseJson(viewSchema, await gh(at, ['pr', 'view', wanted, '--json', fields]));
  if (view) return view;
  throw new MusterError('failed', `gh's answer for pull request ${wanted} can't be read.`);
}

/** The web address of the repository that a request goes into. */
export const homeOfRequest = (url: string) => url.replace(ADDRESS, '$1');

/** Finds the remote for the repository whose web address is `home`. */
export async function findRemoteFor(at: Place, home: string): Promise<Remote | undefined> {
  for (const name of splitLines(await git(at, ['remote']))) {
    // An `insteadOf` setting can turn a short name into the forge's address, or that address into a mirror's.
    const urls = [
      await askGit(at, ['config', '--get', `remote.${name}.url`]),
      await git(at, ['remote', 'get-url', '--', name]),
    ];
    const url = urls.find((each) => each && findForge(each)?.home.toLowerCase() === home.toLowerCase());
    if (url) return { name, url };
  }
  return undefined;
}

/** The address of `fork`, an `OWNER/REPO` on the remote's forge, by the same protocol and user as the remote. */
export const addressOfFork = ({ url }: Remote, fork: string) =>
  url.replace(/[\w.-]+\/[\w.-]+\/?$/, `${fork}.git`);
