/** The lead's tools that judge its workers' work and land it. */

import * as z from 'zod';
import { whyUnfinished } from '../../agents/outcome.ts';
import { MusterError } from '../../base/error.ts';
import { count, listed } from '../../base/words.ts';
import { CheckError, describeFailure, endOfOutput } from '../../fleet/checks/failure-message.ts';
import { openChecker } from '../../fleet/checks/run-checks.ts';
import { findTampering } from '../../fleet/checks/tampering/find.ts';
import { type Attempt, compare } from '../../fleet/compare/compare.ts';
import type { Context } from '../../fleet/context.ts';
import { checkText } from '../../fleet/input.ts';
import { openJournal } from '../../fleet/journal/journal.ts';
import { ConflictError, forecast, refuseUnfinished } from '../../fleet/landing/can-land.ts';
import { defaultMessage } from '../../fleet/landing/commit-pending.ts';
import { land } from '../../fleet/landing/land.ts';
import { ContentError } from '../../fleet/landing/refuse-content.ts';
import { withAgent } from '../../fleet/recovery/lock-agents.ts';
import { readAgentStatus } from '../../fleet/status/read-status.ts';
import { refuseEntangled } from '../../fleet/work/explain-lineage.ts';
import { readWork } from '../../fleet/work/read-work.ts';
import { refuseStrays } from '../../fleet/work/stray-work.ts';
import { resolveTarget, tipAt, tipOf, withLandingLock } from '../../fleet/work/target-branch.ts';
import { listChanges, readPatch, sizeOf } from '../../git/diff.ts';
import { shortId } from '../../git/refs.ts';
import type { Agent } from '../../state/record.ts';
import { findWorker, findWorkers, namesOf, paragraphs, teamTool } from './define.ts';

const FAILURE_LINES = 20;
/** Nobody could approve more by reading it in a chat. */
const MAX_SHOWN = { lines: 20_000, chars: 1024 * 1024 };

function describeAttempt(attempt: Attempt): string {
  const { name, status, unfinished, outcome, added, removed, files, conflicts, flags, checks, problem } =
    attempt;
  return [
    `${name} (${status}): ${outcome}, +${added} -${removed} in ${count(files, 'file')}`,
    ...(checks.some(({ cached }) => cached) ? ['that result is cached; landing runs the checks again'] : []),
    ...(unfinished ? [`it ${unfinished}, so its work may be incomplete`] : []),
    ...(conflicts.length > 0 ? [`conflicts in ${listed(conflicts)}`] : []),
    ...flags.map((flag) => `review this: it ${flag}`),
    ...(problem ? [problem.message] : []),
    ...checks
      .filter(({ passed }) => !passed)
      .flatMap((check) => [
        `${check.inconclusive ? "couldn't run" : 'fails'} ${describeFailure(check)}, ending:`,
        ...endOfOutput(check, FAILURE_LINES),
      ]),
  ].join('\n');
}

const compareWorkers = teamTool({
  name: 'compare_workers',
  description:
    "Run the project's checks on each worker's work as it would land, and rank them, best first. Lands nothing.",
  kind: 'other',
  input: z.strictObject({ names: z.array(z.string()).optional().describe('Default: all of yours') }),
  async prepare({ names }, call) {
    const workers = findWorkers(call, names);
    return {
      title: `check and compare ${namesOf(workers)}`,
      async run() {
        const attempts = await compare(call.ctx, { names: workers.map(({ id }) => id) });
        return { text: paragraphs(attempts.map(describeAttempt)) };
      },
    };
  },
});

/** The usual hints name commands, which are the user's. */
function forLead(error: unknown, { name, dirty_base, landing }: Agent): never {
  if (error instanceof ContentError) {
    const hint = `tell ${name} to take that out of its work, then land again; only the user can let it through`;
    throw new MusterError(error.kind, error.message, { ...error.details, hint });
  }
  if (!(error instanceof ConflictError || error instanceof CheckError)) throw error;
  const conflictAdvice =
    dirty_base && !landing
      ? 'it started from uncommitted changes: ask the user to commit those first'
      : `tell ${name} to merge that branch and resolve the conflict, then land again`;
  const hint =
    error instanceof CheckError
      ? (error.advice ?? `send ${name} the failure, then land again`)
      : conflictAdvice;
  throw new MusterError(error.kind, error.message, { ...error.details, hint });
}

/** The work as it is now, and what it would do to the checkout's branch. */
async function propose(ctx: Context, worker: Agent) {
  const target = await resolveTarget(ctx, worker, undefined);
  const onto = await tipOf(target);
  const pinned = await readWork(ctx, worker, tipAt(target, onto));
  refuseUnfinished(worker, pinned);
  refuseEntangled(worker, pinned, target.branch);
  const trees: [string, string] = [onto, await forecast(ctx, worker, target, onto, pinned.base, pinned.tree)];
  const changes = await listChanges(target, trees);
  await refuseStrays(ctx, worker, pinned, onto, changes.length > 0);
  if (changes.length === 0)
    throw new MusterError('failed', `${worker.name} has nothing that ${target.branch} lacks.`);
  const { added, removed } = sizeOf(changes);
  const patch = added + removed <= MAX_SHOWN.lines ? await readPatch(target, ...trees) : undefined;
  if (patch === undefined || patch.length > MAX_SHOWN.chars) {
    throw new MusterError(
      'failed',
      `${worker.name}'s diff is over ${MAX_SHOWN.lines} lines or 1 MiB, too much to show for approval.`,
      { hint: `the user can land it with: muster checkpoint ${worker.name}` },
    );
  }
  const checker = await openChecker(ctx, worker, target);
  const commands = checker.checks.map(({ command }) => command);
  const { flags } = await findTampering(target, trees, changes, commands);
  return { target, pinned, patch, checker, flags };
}

const landWorker = teamTool({
  name: 'land_worker',
  description:
    "Show the user a worker's diff and, if they approve and the project's checks pass, put it on the checkout's branch as one commit.",
  kind: 'other',
  input: z.strictObject({
    name: z.string(),
    message: z.string().optional().describe('The commit message. Default: the first line of its task'),
  }),
  async prepare(input, call) {
    const { ctx } = call;
    const worker = findWorker(call, input.name);
    const message = input.message ?? defaultMessage(worker);
    checkText(message, 'message');
    const { target, patch, flags, ...judged } = await propose(ctx, worker).catch((error) =>
      forLead(error, worker),
    );
    const unfinished = whyUnfinished(await readAgentStatus(ctx, worker));
    const doubts = unfinished ? [unfinished, ...flags] : flags;
    const doubt = doubts.length > 0 ? `; note that ${worker.name} ${listed(doubts, 4)}` : '';
    return {
      title: `land ${worker.name} on ${target.branch}: ${message.trim().replace(/\s+/g, ' ')}`,
      confirm: { reason: `landing needs your approval${doubt}`, patch },
      async run() {
        // As one commit, since the worker's own may hold what the diff doesn't show.
        const options = { ...judged, message, squash: true, dryRun: false, isApproved: true };
        const journal = openJournal(ctx, 'checkpoint');
        const { outcome, into, after, files, checks, note } = await withLandingLock(ctx, worker.git_dir, () =>
          withAgent(ctx, worker, (current) => land(ctx, current, target, { ...options, journal })),
        ).catch((error) => forLead(error, worker));
        if (outcome !== 'landed')
          return { text: `Nothing was landed: ${note ?? `${into} already has that work.`}` };
        const checked =
          checks.length > 0
            ? `It passed ${listed(checks.map(({ name }) => name))}`
            : 'No check was run, since none is configured';
        return { text: `Landed ${listed(files)} on ${into} as ${shortId(after)}. ${checked}.` };
      },
    };
  },
});

export const LANDING_TOOLS = [compareWorkers, landWorker];
