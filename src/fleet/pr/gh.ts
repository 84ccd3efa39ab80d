/** Finds and opens pull requests through `gh`, GitHub's own command. */
import * as z from 'zod';
import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { parseJson } from '../../base/files.ts';
import type { RunOptions } from '../../base/run.ts';
import type { Forge } from '../../git/forge-url.ts';
import { gh } from '../../git/gh.ts';

export type PullRequest = {
  state: 'open' | 'draft' | 'merged' | 'closed';
  number: number;
  url: string;
  checks: 'passing' | 'failing' | 'pending' | 'none';
};

/** A check run has a conclusion once it has ended; a commit status has a state. */
const checkSchema = z.object({ conclusion: z.string().nullish(), state: z.string().nullish() });

const requestSchema = z.object({
  number: z.int(),
  url: z.string(),
  state: z.enum(['OPEN', 'MERGED', 'CLOSED']),
  isDraft: z.boolean(),
  isCrossRepository: z.boolean(),
  baseRefName: z.string(),
  statusCheckRollup: z.array(checkSchema).nullable(),
});

const STATES = { OPEN: 'open', MERGED: 'merged', CLOSED: 'closed' } as const;
const GOOD = ['SUCCESS', 'NEUTRAL', 'SKIPPED'];
const UNDECIDED = ['', 'PENDING', 'EXPECTED', 'STALE'];

function summarise(checks: z.infer<typeof checkSchema>[]): PullRequest['checks'] {
  if (checks.length === 0) return 'none';
  const others = checks
    .map(({ conclusion, state }) => conclusion || state || '')
    .filter((result) => !GOOD.includes(result));
  if (others.length === 0) return 'passing';
  return others.every((result) => UNDECIDED.includes(result)) ? 'pending' : 'failing';
}

const ghPr = (at: Place, forge: Forge, args: string[], options: RunOptions) =>
  gh(at, ['pr', ...args, `--repo=${forge.home}`], options);

const JSON_FIELDS = `--json=${Object.keys(requestSchema.shape).join(',')}`;

type Found = PullRequest & { into: string };

/** Reads the pull request at an address. */
export async function readRequest(at: Place, url: string, timeoutMs?: number): Promise<Found> {
  const found = parseJson(requestSchema, await gh(at, ['pr', 'view', url, JSON_FIELDS], { timeoutMs }));
  if (found) return describe(found);
  throw new MusterError('failed', `gh's answer for ${url} can't be read.`);
}

/** Finds the branch's open pull request, or else its latest one. */
export async function findRequest(
  at: Place,
  forge: Forge,
  branch: string,
  timeoutMs?: number,
): Promise<Found | undefined> {
  const args = ['list', `--head=${branch}`, '--state=all', JSON_FIELDS];
  const all = parseJson(z.array(requestSchema), await ghPr(at, forge, args, { timeoutMs }));
  if (!all) throw new MusterError('failed', "gh's list of pull requests can't be read.");
  // Someone's fork may have a branch of the same name.
  const own = all.filter(({ isCrossRepository }) => !isCrossRepository);
  const found = own.find(({ state }) => state === 'OPEN') ?? own[0];
  return found && describe(found);
}

function describe(request: z.infer<typeof requestSchema>): Found {
  const { number, url, state, isDraft, baseRefName, statusCheckRollup } = request;
  return {
    state: state === 'OPEN' && isDraft ? 'draft' : STATES[state],
    number,
    url,
    checks: summarise(statusCheckRollup ?? []),
    into: baseRefName,
  };
}

type NewRequest = { branch: string; into: string; title: string; body: string; draft: boolean };

/** Opens a pull request and returns its address. */
export async function createRequest(at: Place, forge: Forge, request: NewRequest): Promise<string> {
  const { branch, into, title, body, draft } = request;
  const args = ['create', `--head=${branch}`, `--base=${into}`, `--title=${title}`, '--body-file=-'];
  const output = await ghPr(at, forge, draft ? [...args, '--draft'] : args, {
    input: body,
  });
  const [url] = /^https?:\/\/\S+$/m.exec(output) ?? [];
  if (!url) throw new MusterError('failed', 'gh pr create printed no address.', { output });
  return url;
}
