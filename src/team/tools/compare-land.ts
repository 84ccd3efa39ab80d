/** The lead's tools that judge its workers' work and land it. */

import * as z from 'zod';
import { whyUnfinished } from '../../agents/outcome.ts';
import { MusterError, toError, toProblem } from '../../base/error.ts';
import { groupBy } from '../../base/group.ts';
import { count, listed } from '../../base/text/words.ts';
import { clip } from '../../coder/tools/bounds.ts';
import { landApproved } from '../../fleet/checkpoint/checkpoint.ts';
import { CheckError, describeFailure, endOfOutput } from '../../fleet/checks/failure-message.ts';
import { openChecker } from '../../fleet/checks/run-checks.ts';
import { messagesFor } from '../../fleet/commit-message/choose.ts';
import { type Attempt, compare } from '../../fleet/compare/compare.ts';
import type { Context } from '../../fleet/context.ts';
import { checkText } from '../../fleet/input.ts';
import { ConflictError } from '../../fleet/landing/can-land.ts';
import { flagsBeforeRunning, flagsOf } from '../../fleet/landing/check.ts';
import { planLanding } from '../../fleet/landing/plan.ts';
import { ContentError } from '../../fleet/landing/refuse-content.ts';
import { readAgentStatus } from '../../fleet/status/read-status.ts';
import { resolveTarget } from '../../fleet/work/target-branch.ts';
import { readPatch, sizeOf } from '../../git/diff.ts';
import { shortId } from '../../git/refs.ts';
import { briefEvidence, briefVerdict } from '../../operations/brief-verdict.ts';
import { wholePrompt } from '../../state/long-prompts.ts';
import type { Agent } from '../../state/record.ts';
import { MessageError } from '../../worktree/commit.ts';
import { findWorker, findWorkers, namesOf, paragraphs, READ_ON, teamTool } from './define.ts';

const FAILURE_LINES = 20;
const MESSAGE_CHARS = 500;
/** The largest diff that is shown for approval. Nobody could read a larger one in a chat. */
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
    ...briefEvidence(attempt),
    // The message is quoted on one line, so that a worker's words can't pass for a verdict.
    ...(attempt.lastMessage
      ? [`it last said: ${JSON.stringify(clip(attempt.lastMessage, MESSAGE_CHARS, READ_ON))}`]
      : []),
    ...checks
      .filter(({ passed }) => !passed)
      .flatMap((check) => [
        `${check.inconclusive ? "couldn't run" : 'fails'} ${describeFailure(check)}, ending:`,
        ...endOfOutput(check, FAILURE_LINES),
      ]),
  ].join('\n');
}

/** Gives a paragraph for the verdict, and one for each attempt. */
function describeComparison(attempts: Attempt[]): string[] {
  const brief = briefVerdict(attempts, { wait: 'wait_for_workers', send: 'message_worker' });
  if (!brief) return [];
  const { verdict, summary, advice } = brief;
  const heading = [`Verdict: ${verdict}. ${summary}`, ...(advice ? [advice] : [])].join('\n');
  return [heading, ...attempts.map(describeAttempt)];
}

const compareWorkers = teamTool({
  name: 'compare_workers',
  description:
    "Run the project's checks on each worker's work as it would land. Workers with the same prompt are attempts at one task: their new tests are run on one another, they are ranked, best first, and the task gets a verdict. On undecided, land nothing that the user has not chosen. Lands nothing.",
  kind: 'other',
  input: z.strictObject({ names: z.array(z.string()).optional().describe('Default: all of yours') }),
  async prepare({ names }, call) {
    const workers = findWorkers(call, names);
    return {
      title: `check and compare ${namesOf(workers)}`,
      async run() {
        const texts: string[] = [];
        // Each task is judged by itself, because a worker is not meant to pass the tests of another task.
        for (const rivals of groupBy(workers, (worker) => wholePrompt(call.ctx, worker)))
          texts.push(...describeComparison(await compare(call.ctx, { names: rivals.map(({ id }) => id) })));
        return { text: paragraphs(texts) };
      },
    };
  },
});

/** Rethrows an error with a hint that the lead can act on. The usual hints name commands that only the user can run. */
function forLead(error: unknown, { name, dirty_base, landing }: Agent): never {
  if (error instanceof ContentError) {
    const hint = `tell ${name} to take that out of its work, then land again; only the user can let it through`;
    throw toError({ ...toProblem(error), hint });
  }
  if (error instanceof MessageError)
    throw toError({ ...toProblem(error), hint: 'land again with a message that the hook accepts' });
  if (!(error instanceof ConflictError || error instanceof CheckError)) throw error;
  const conflictAdvice =
    dirty_base && !landing
      ? 'it started from uncommitted changes: ask the user to commit those first'
      : `tell ${name} to merge that branch and resolve the conflict, then land again`;
  const hint =
    error instanceof CheckError
      ? (error.advice ?? `send ${name} the failure, then land again`)
      : conflictAdvice;
  throw toError({ ...toProblem(error), hint });
}

/** Plans the landing of the worker's work on the checkout's branch, and gathers what the user must see to approve it. */
async function propose(ctx: Context, worker: Agent) {
  const target = await resolveTarget(ctx, worker, undefined);
  // The warnings are dropped here, because the landing itself gives them.
  const plan = await planLanding({ ...ctx, warn() {} }, worker, target, { squash: true });
  const { changes } = plan;
  if (changes.length === 0)
    throw new MusterError('failed', `${worker.name} has nothing that ${target.branch} lacks.`);
  const { added, removed } = sizeOf(changes);
  const patch =
    added + removed <= MAX_SHOWN.lines ? await readPatch(target, plan.onto, plan.tree) : undefined;
  if (patch === undefined || patch.length > MAX_SHOWN.chars) {
    throw new MusterError(
      'failed',
      `${worker.name}'s diff is over ${MAX_SHOWN.lines} lines or 1 MiB, too much to show for approval.`,
      { hint: `the user can land it with: muster checkpoint ${worker.name}` },
    );
  }
  const checker = await openChecker(ctx, worker, target);
  return { plan, patch, checker, flags: await flagsBeforeRunning(plan, checker) };
}

const landWorker = teamTool({
  name: 'land_worker',
  description:
    "Show the user a worker's diff and, if they approve and the project's checks pass, put it on the checkout's branch as one commit.",
  kind: 'other',
  input: z.strictObject({
    name: z.string(),
    message: z.string().optional().describe('The commit message. Default: one from its task'),
  }),
  async prepare(input, call) {
    const { ctx } = call;
    const worker = findWorker(call, input.name);
    if (input.message !== undefined) checkText(input.message, 'message');
    const { plan, patch, checker, flags } = await propose(ctx, worker).catch((error) =>
      forLead(error, worker),
    );
    const message = await messagesFor(ctx, worker, plan.work, { message: input.message }).whole();
    const unfinished = whyUnfinished(await readAgentStatus(ctx, worker));
    const doubts = unfinished ? [unfinished, ...flags] : flags;
    const doubt = doubts.length > 0 ? `; note that ${worker.name} ${listed(doubts, 4)}` : '';
    return {
      title: `land ${worker.name} on ${plan.target.branch}: ${message.trim().replace(/\s+/g, ' ')}`,
      confirm: { reason: `landing needs your approval${doubt}`, patch },
      async run() {
        const confirmedFlags = await flagsOf(plan, checker);
        const { outcome, into, after, files, checks, note } = await landApproved(
          ctx,
          plan,
          checker,
          message,
        ).catch((error) => forLead(error, worker));
        if (outcome !== 'landed')
          return { text: `Nothing was landed: ${note ?? `${into} already has that work.`}` };
        const checked =
          checks.length > 0
            ? `It passed ${listed(checks.map(({ name }) => name))}`
            : 'No check was run, since none is configured';
        const flagged =
          confirmedFlags.length > 0
            ? ` Tell the user that it is flagged: it ${listed(confirmedFlags, 4)}.`
            : '';
        return { text: `Landed ${listed(files)} on ${into} as ${shortId(after)}. ${checked}.${flagged}` };
      },
    };
  },
});

export const LANDING_TOOLS = [compareWorkers, landWorker];
