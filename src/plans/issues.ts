/** Reads GitHub issues as tasks, through `gh`. */

import * as z from 'zod';
import type { Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { parseJson } from '../base/files.ts';
import { checkTaskCount } from '../base/limits.ts';
import { findForge } from '../git/forge-url.ts';
import { gh } from '../git/gh.ts';
import { findPushRemote } from '../git/remotes.ts';
import { type Draft, paragraphs } from './draft.ts';
import { issueNote } from './source-note.ts';

const ADDRESS = /^(https?:\/\/[\w.:-]+)\/([\w.-]+\/[\w.-]+)\/(issues|pull)\/(\d+)\/?(?:[?#]\S*)?$/;
const SHORT = /^(?:([\w.-]+\/[\w.-]+)#|#)?(\d{1,9})$/;

const issueSchema = z.object({
  number: z.int(),
  title: z.string(),
  body: z.string().nullish(),
  url: z.string(),
  state: z.string().optional(),
});

/** Other forges have addresses of the same shape, which gh can't read, so the host must be one that gh is used with. */
export function isIssueAddress({ env }: Place, text: string): boolean {
  const [, site, , kind] = ADDRESS.exec(text.trim()) ?? [];
  const host = site?.replace(/^https?:\/\/(www\.)?/, '');
  return kind === 'issues' && (host === 'github.com' || host === env.GH_HOST);
}

/** The arguments with which gh finds the issue. */
function locate(typed: string): string[] {
  const [, site, inRepository, kind, inAddress] = ADDRESS.exec(typed) ?? [];
  if (site) return [`${site}/${inRepository}/${kind}/${inAddress}`];
  const [, repository, number] = SHORT.exec(typed) ?? [];
  if (number) return repository ? [number, `--repo=${repository}`] : [number];
  throw new MusterError('usage', `"${typed}" is not an issue.`, {
    hint: 'give its number, OWNER/REPO#NUMBER, or its address',
  });
}

/** `home` is the `OWNER/REPO` that work is pushed to, if that is known. */
async function readIssue(at: Place, args: string[], home: string | undefined): Promise<Draft> {
  const fields = Object.keys(issueSchema.shape).join(',');
  const issue = parseJson(issueSchema, await gh(at, ['issue', 'view', ...args, '--json', fields]));
  const [, , repository, kind] = ADDRESS.exec(issue?.url ?? '') ?? [];
  if (!issue || !repository)
    throw new MusterError('failed', `gh's answer for issue ${args[0]} can't be read.`);
  if (kind === 'pull')
    throw new MusterError('usage', `${issue.url} is a pull request.`, { hint: 'give an issue' });
  // In a fork, gh looks for a bare number upstream, and `#12` in a commit could close another issue.
  const isHome = home ? home.toLowerCase() === repository.toLowerCase() : /^\d+$/.test(args.join(' '));
  const closes = `${isHome ? '' : repository}#${issue.number}`;
  return {
    id: closes,
    title: issue.title,
    text: paragraphs(issue.title, issue.body?.replaceAll('\r\n', '\n'), issueNote(issue.url)),
    references: [],
    closed: issue.state === 'CLOSED' ? { reason: 'closed', isDone: true } : undefined,
    closes,
    source: { issue: issue.url },
    where: `issue ${closes}`,
  };
}

export async function readIssues(at: Place, typed: readonly string[]): Promise<Draft[]> {
  checkTaskCount('--issue', typed.length);
  const wanted = typed.map((each) => locate(each.trim()));
  const remote = await findPushRemote(at);
  const forge = remote && findForge(remote.url);
  const home = forge && new URL(forge.home).pathname.slice(1);
  const issues = new Map<string | undefined, Draft>();
  for (const args of wanted) {
    const issue = await readIssue(at, args, home);
    issues.set(issue.id, issue);
  }
  return [...issues.values()];
}
