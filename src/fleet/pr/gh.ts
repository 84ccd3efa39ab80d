/** Finds and opens pull requests through `gh`, GitHub's own command. */

import * as z from 'zod';
import type { Place } from '../../base/env.ts';
import { MusterError, toProblem } from '../../base/error.ts';
import { parseJson } from '../../base/files.ts';
import type { RunOptions } from '../../base/run.ts';
import type { Forge } from '../../git/forge-url.ts';
import { gh } from '../../git/gh.ts';
import { type CheckRun, runSchema } from './check-runs.ts';

export type PullRequest = {
  state: 'open' | 'draft' | 'merged' | 'closed';
  number: number;
  url: string;
};

const requestSchema = z.object({
  number: z.int(),
  url: z.string(),
  state: z.enum(['OPEN', 'MERGED', 'CLOSED']),
  isDraft: z.boolean(),
  isCrossRepository: z.boolean(),
  baseRefName: z.string(),
  statusCheckRollup: z.array(runSchema).nullish(),
});

const STATES = { OPEN: 'open', MERGED: 'merged', CLOSED: 'closed' } as const;

const ghPr = (at: Place, forge: Forge, args: string[], options: RunOptions) =>
  gh(at, ['pr', ...args, `--repo=${forge.home}`], options);

const FIELDS = Object.keys(requestSchema.shape);

/** `runs` is missing if the user's token may not read checks. */
export type Found = PullRequest & { into: string; runs: CheckRun[] | undefined };

/** GitHub refuses a whole query if the token may not read one field, and a fine-grained token can't read checks. */
async function withFields(ask: (flag: string) => Promise<string>): Promise<string> {
  try {
    return await ask(`--json=${FIELDS}`);
  } catch (error) {
    if (!/Resource not accessible/.test(toProblem(error).output ?? '')) throw error;
    return ask(`--json=${FIELDS.filter((field) => field !== 'statusCheckRollup')}`);
  }
}

/** Reads the pull request at an address. */
export async function readRequest(at: Place, url: string, timeoutMs?: number): Promise<Found> {
  const answer = await withFields((fields) => gh(at, ['pr', 'view', url, fields], { timeoutMs }));
  const found = parseJson(requestSchema, answer);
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
  const args = ['list', `--head=${branch}`, '--state=all'];
  const answer = await withFields((fields) => ghPr(at, forge, [...args, fields], { timeoutMs }));
  const all = parseJson(z.array(requestSchema), answer);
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
    runs: statusCheckRollup === null ? [] : statusCheckRollup,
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
