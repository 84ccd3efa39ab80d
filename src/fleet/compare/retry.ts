/** `--retry` for a batch: sends the attempts back for what would settle the verdict, and judges again. */
import { toProblem } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import type { Agent } from '../../state/record.ts';
import { failuresOfWork } from '../checks/failure-message.ts';
import type { Checker } from '../checks/run-checks.ts';
import type { Context } from '../context.ts';
import { failureMessage, sendBack } from '../landing/send-back.ts';
import { reread } from '../recovery/lock-agents.ts';
import type { Target } from '../work/target-branch.ts';
import { someOf } from './choose-batch.ts';
import { type Attempt, type Judged, type JudgeOptions, judgeAttempts } from './judge.ts';
import { canLand } from './rank.ts';

export type RetryOptions = JudgeOptions & { retry: number; timeoutMs?: number | undefined };

const testRequest = (branch: string) =>
  [
    `No test shows that your change does what the task asks: the checks pass on ${branch} without it too.`,
    "Add a test that fails without your change and passes with it, where the project's checks will run it.",
    "Test behaviour through the project's existing interface, not helpers that you added, and don't weaken or remove tests.",
    'If you can write no such test because the task is not done, finish the task first.',
  ].join('\n');

/** What to ask of an attempt, if it can do anything to settle the verdict. */
function requestFor(attempt: Attempt, branch: string, isNamed: boolean) {
  if (attempt.unfinished !== null && !isNamed) return undefined;
  const failures = failuresOfWork(attempt.checks);
  if (failures.length > 0) return { asks: 'to fix its failure', text: failureMessage(branch, failures) };
  if (attempt.outcome !== 'passed' || attempt.evidence.proves) return undefined;
  return { asks: 'for a test', text: testRequest(branch) };
}

function isSettled({ attempt }: Judged, isNamed: boolean): boolean {
  return isNamed ? canLand(attempt) : attempt.verdict !== 'undecided';
}

export async function judgeWithRetries(
  ctx: Context,
  agents: readonly Agent[],
  target: Target,
  checker: Checker,
  options: RetryOptions,
): Promise<Judged[]> {
  const isNamed = options.isNamed === true;
  for (let retry = 1; ; retry++) {
    const judged = await judgeAttempts(ctx, someOf(reread(ctx, agents)), target, checker, options);
    const [first] = judged;
    if (!first || isSettled(first, isNamed) || retry > options.retry) return judged;
    const requests = judged.flatMap(({ agent, attempt }) => {
      const request = requestFor(attempt, target.branch, isNamed);
      return request ? { agent, ...request } : [];
    });
    if (requests.length === 0) return judged;

    const asked = listed(requests.map(({ agent, asks }) => `${agent.name} ${asks}`));
    ctx.progress(`Asking ${asked} (retry ${retry} of ${options.retry})`);
    await Promise.all(
      requests.map(({ agent, text }) =>
        sendBack(ctx, agent, text, options.timeoutMs).catch((error) => {
          ctx.signal.throwIfAborted();
          // The error is only a warning, because another attempt may still settle the verdict.
          ctx.warn(toProblem(error).message);
        }),
      ),
    );
    checker.startOver();
  }
}
