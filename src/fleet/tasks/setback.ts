/** What a task's record says when its start or its landing didn't work. */
import { backOffMs } from '../../base/back-off.ts';
import { MusterError, type Problem, toProblem } from '../../base/error.ts';
import { lastLines, withoutFullStop } from '../../base/text/words.ts';
import { type Hold, type Task, taskName } from '../../state/task-record.ts';
import { CheckoutInUseError } from '../../worktree/move-branch.ts';
import { UntrustedError } from '../trust/refusal.ts';

/** How often a step is tried that may have failed for a passing cause, such as a lock that the user's git held. */
const MOST_TRIES = 3;
/** Once the user has removed an obstacle, they don't wait longer than this. */
const LONGEST_PAUSE_MS = 15_000;
const OUTPUT_LINES = 40;

export function holdFor(kind: Hold['kind'], { message, reason = message, hint, output }: Problem): Hold {
  const lead = kind === 'unstartable' ? "couldn't start: " : '';
  return {
    kind,
    reason: lead + withoutFullStop(reason),
    hint,
    output: output && lastLines(output, OUTPUT_LINES),
  };
}

export const lostEnvironment = ({ id }: Task) =>
  new MusterError('usage', 'The environment of its prompt is no longer stored.', {
    hint: `go on with this shell's: muster tasks retry ${taskName(id)}`,
  });

/** Has the step tried again later if that may help, and otherwise holds the task. */
export function recordSetback(task: Task, kind: Hold['kind'], error: unknown, agentId?: string): void {
  const problem = toProblem(error);
  const hold = holdFor(kind, problem);
  const needsUser = error instanceof CheckoutInUseError || error instanceof UntrustedError;
  const tries = task.delay?.needs_user === needsUser ? task.delay.tries + 1 : 1;
  task.delay = undefined;
  if (needsUser || (problem.kind === 'failed' && tries < MOST_TRIES)) {
    task.delay = {
      reason: hold.reason,
      hint: error instanceof CheckoutInUseError ? `${error.remedy}, and it lands by itself` : hold.hint,
      tries,
      until: Date.now() + Math.min(backOffMs(tries), LONGEST_PAUSE_MS),
      needs_user: needsUser,
      agent_id: agentId,
    };
  } else if (kind === 'unstartable' && task.attempts.length > 0) giveUpOtherAttempts(task, hold);
  else task.hold ??= hold;
}

/** Lets a task go on with the attempts that did start. */
export function giveUpOtherAttempts(task: Task, { reason }: Hold): void {
  task.size = task.attempts.length;
  task.warnings = [...(task.warnings ?? []), `Its other attempts ${reason}.`];
}
