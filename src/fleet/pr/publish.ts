/**
 * This folder is `muster pr` and `ls --pr`. Publishing commits an agent's work as a landing does, refuses what must
 * stay private, pushes the agent's branch, and opens a pull request through `gh`.
 */

import * as z from 'zod';
import { findExecutable } from '../../agents/program.ts';
import type { Place } from '../../base/env.ts';
import { MusterError, type Problem, toError, toProblem } from '../../base/error.ts';
import { count } from '../../base/text/words.ts';
import type { Signing } from '../../git/commits.ts';
import { findForge, newRequestAddress, suitsGh } from '../../git/forge-url.ts';
import { git } from '../../git/git.ts';
import { mergeBases, resolveCommit, treeOf } from '../../git/refs.ts';
import { firstLine } from '../../plans/draft.ts';
import { wholePrompt } from '../../state/long-prompts.ts';
import type { Agent } from '../../state/record.ts';
import { signingFor } from '../../worktree/commit.ts';
import { findAgent } from '../agent/find.ts';
import { repositoryOf } from '../agent/locations.ts';
import { type EditMessage, messagesFor, withMessage } from '../commit-message/choose.ts';
import { issuesOf, withClosing } from '../commit-message/closes.ts';
import { printable } from '../commit-message/default-message.ts';
import { withoutSecrets } from '../commit-message/secrets.ts';
import type { Context } from '../context.ts';
import { checkText, parseInput } from '../input.ts';
import { refuseUnfinished } from '../landing/can-land.ts';
import { adoptCommit, commitElsewhere, commitPending } from '../landing/commit-pending.ts';
import { runMissedHooks } from '../landing/missed-hooks.ts';
import { includeInput } from '../landing/refuse-content.ts';
import { warnOfLeftBehind } from '../landing/warn-left-behind.ts';
import { safeConfigOf } from '../project.ts';
import { withAgent } from '../recovery/lock-agents.ts';
import { refuseEntangled } from '../work/explain-lineage.ts';
import { baseTipOf, readWork, type Work } from '../work/read-work.ts';
import { refuseOrWarnOfStrays } from '../work/stray-work.ts';
import type { WorkspaceSettings } from '../workspace/trial.ts';
import { chooseDestination, type Destination } from './destination.ts';
import { createRequest, findRequest, type PullRequest, readRequest } from './gh.ts';
import { outgoingCommit } from './outgoing.ts';
import { pushWork } from './push.ts';
import { refuseFaultyPush, refusePrivateWork } from './refuse-private.ts';

const publishInput = z.object({
  name: z.string(),
  message: z.string().optional(),
  title: z.string().optional(),
  body: z.string().optional(),
  into: z.string().optional(),
  draft: z.boolean().default(false),
  include: includeInput,
});

export type Published = {
  name: string;
  remote: string;
  branch: string;
  into: string;
  commit: string;
  outcome: 'opened' | 'found' | 'pushed';
  /** The pull request's address. If the outcome is `pushed`, this is the page on which to open one, if that is known. */
  url: string | null;
  problem?: Problem;
};

/** GitHub refuses a body of more than 65,536 characters. */
const BODY_LENGTH = 60_000;
const TITLE_LENGTH = 256;

const titleOf = (message: string) =>
  [...printable(firstLine(message.trim()))].slice(0, TITLE_LENGTH).join('');

/** Commits work whose worktree isn't on this machine. The agent must take the commit, or its next push would diverge. */
async function commitFetched(
  ctx: Context,
  agent: Agent,
  trialSettings: WorkspaceSettings,
  work: Work,
  message: string,
  signing: Signing,
) {
  const commit = await commitElsewhere(ctx, agent, trialSettings, work, message, signing);
  if (commit === work.head || (await adoptCommit(ctx, agent, work, work.head, commit))) return commit;
  throw new MusterError('failed', `${agent.name} committed meanwhile, so nothing was pushed.`, {
    hint: 'try again',
  });
}

/** The steps that commit are shared with landing, so their errors say that nothing was landed. This corrects that. */
function asPushError(error: unknown): never {
  const problem = toProblem(error);
  throw problem.outcome === 'nothing-landed' ? toError({ ...problem, outcome: 'nothing-pushed' }) : error;
}

type Push = { destination: Destination; message: string | undefined; include: string[] };

async function commitAndPush(ctx: Context, agent: Agent, { destination, message: given, include }: Push) {
  const { remote, into, fork } = destination;
  const at = repositoryOf(ctx, agent);
  const tracking = (branch: string) => `refs/remotes/${remote.name}/${branch}`;
  const [onto, baseTip] = await Promise.all([resolveCommit(at, tracking(into)), baseTipOf(at, agent)]);
  const base = baseTip === undefined ? undefined : { ref: agent.base_ref, commit: baseTip };
  const target = onto ? { ref: tracking(into), commit: onto } : base;
  const work = await readWork(ctx, agent, target, include);
  const unpushed = (commit: string) => [commit, '--not', `--remotes=${remote.name}`];
  refuseUnfinished(agent, work);
  refuseEntangled(agent, work, into);
  await refusePrivateWork(at, agent, unpushed(work.head));
  await refuseFaultyPush(agent, work, remote.name, include);
  await warnOfLeftBehind(ctx, agent, work);
  const hasWork = work.tree !== (await treeOf(at, work.base));
  await refuseOrWarnOfStrays(ctx, agent, work, target?.commit ?? work.base, hasWork);
  // A branch that the agent continued, or whose work was landed locally, has commits to push even with no new work.
  if (!agent.keeps_branch && !agent.landing && !hasWork)
    throw new MusterError('failed', `${agent.name} has changed nothing, so nothing was pushed.`);

  const trialSettings = { ...agent, config: await safeConfigOf(ctx, agent), copied: agent.copied ?? [] };
  await runMissedHooks(ctx, agent, trialSettings, work, { keepsMessages: true, undone: 'pushed' });
  const messages = messagesFor(ctx, agent, work, { message: given });
  const message = await messages.pending();
  const signing = await signingFor(at, ctx.attended);
  const head = work.files
    ? await commitPending(work, message, signing)
    : await commitFetched(ctx, agent, trialSettings, work, message, signing);
  const commit = await outgoingCommit(agent, work, head, {
    onto,
    pushedRef: tracking(destination.branch),
    message: messages.whole,
    signing,
  });
  // The refusals are deliberately repeated, because a hook or the agent may have added files to the commit.
  await refusePrivateWork(at, agent, unpushed(commit));
  if (commit !== work.head)
    await refuseFaultyPush(agent, { ...work, head: commit, tree: commit }, remote.name, include);
  const [start = work.base] = commit === head || !baseTip ? [] : await mergeBases(at, commit, [baseTip]);
  const earlier = Number(await git(at, ['rev-list', '--count', ...unpushed(start), '--']));
  ctx.signal.throwIfAborted();
  ctx.progress(`Pushing ${destination.branch} to ${fork?.name ?? remote.name}`);
  await pushWork(ctx, agent, trialSettings, work, { ...destination, commit });
  if (commit !== head)
    ctx.warn(
      `${agent.name}'s branch holds commits that its base no longer has, so its own were pushed as copies, without those.`,
    );
  if (earlier > 0)
    ctx.warn(`The push included ${count(earlier, 'commit')} of the base that ${remote.name} lacked.`);
  return { commit, messages };
}

const isOpen = ({ state }: PullRequest) => state === 'open' || state === 'draft';

/** A request from someone's fork is only ever updated. If it has been closed, no other is opened in their name. */
async function withForksRequest(at: Place, pushed: Published, url: string): Promise<Published> {
  try {
    const found = await readRequest(at, url);
    if (isOpen(found)) return { ...pushed, outcome: 'found', url, into: found.into };
    throw new MusterError('failed', `${url} is ${found.state}, so it doesn't show the push.`);
  } catch (error) {
    return { ...pushed, problem: toProblem(error) };
  }
}

/** Commits the agent's pending work, pushes its branch, and opens or finds its pull request. */
export async function publish(
  ctx: Context,
  input: z.input<typeof publishInput>,
  edit?: EditMessage,
): Promise<Published> {
  const options = parseInput(publishInput, input);
  if (options.message !== undefined) checkText(options.message, 'message');
  if (options.title !== undefined) checkText(options.title, 'title');
  if (options.body) checkText(options.body, 'body');
  const agent = await findAgent(ctx, options.name);
  const at = repositoryOf(ctx, agent);
  const destination = await withAgent(ctx, agent, (current) => chooseDestination(ctx, current, options.into));
  const { remote, branch, into, fork } = destination;
  const { include } = options;
  const { commit, messages } = await withMessage(
    ctx,
    agent,
    { message: options.message, squash: false, edit },
    () => readWork(ctx, agent, undefined, include),
    (message) =>
      withAgent(ctx, agent, (current) => commitAndPush(ctx, current, { destination, message, include })),
  ).catch(asPushError);

  const { name } = agent;
  if (fork) {
    const pushed: Published = { name, remote: fork.name, branch, into, commit, outcome: 'pushed', url: null };
    return withForksRequest(at, pushed, fork.request);
  }
  const forge = findForge(remote.url);
  const url = (forge && newRequestAddress(forge, branch, into)) ?? null;
  const pushed: Published = { name, remote: remote.name, branch, into, commit, outcome: 'pushed', url };
  if (!forge || !suitsGh(forge) || !findExecutable(ctx, 'gh')) return pushed;
  try {
    const found = await findRequest(at, forge, branch);
    if (found && isOpen(found)) return { ...pushed, outcome: 'found', url: found.url, into: found.into };
    const title = options.title ?? titleOf(await messages.whole());
    const description =
      options.body ?? withoutSecrets(wholePrompt(ctx, agent), ctx.env).slice(0, BODY_LENGTH);
    const body = withClosing(issuesOf(agent), description);
    const request = { branch, into, title, body, draft: options.draft };
    return { ...pushed, outcome: 'opened', url: await createRequest(at, forge, request) };
  } catch (error) {
    return { ...pushed, problem: toProblem(error) };
  }
}
