/**
 * Lands a task whose agents have finished, by the steps of `checkpoint` and `pick`. It never waits for an agent's
 * turn: work that is sent back makes the task a working one again, and other tasks land meanwhile.
 */
import { MusterError, toError, toProblem } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import { currentBranch } from '../../git/refs.ts';
import type { Agent } from '../../state/record.ts';
import { retryLimitOf, type Task, taskName } from '../../state/task-record.ts';
import { updateTask } from '../../state/tasks.ts';
import { MessageError } from '../../worktree/commit.ts';
import { closeMerge, conflictRequest, markersRequest, prepareMerge } from '../checkpoint/resolve-conflict.ts';
import { CheckError, failuresOfWork } from '../checks/failure-message.ts';
import { type Checker, openChecker } from '../checks/run-checks.ts';
import { type Judged, judgeAttempts } from '../compare/judge.ts';
import { whyNotLanded, whyNoWinner } from '../compare/no-winner.ts';
import { canLand } from '../compare/rank.ts';
import { isWinner } from '../compare/standing.ts';
import type { Context } from '../context.ts';
import { waitFor } from '../feed/wait.ts';
import { openJournal } from '../journal/journal.ts';
import { ConflictError } from '../landing/can-land.ts';
import { requireFinished, UnfinishedError } from '../landing/finished-work.ts';
import { type Landed, land } from '../landing/land.ts';
import { squashes } from '../landing/options.ts';
import { planLanding } from '../landing/plan.ts';
import { MarkersError } from '../landing/refuse-content.ts';
import { failureMessage } from '../landing/send-back.ts';
import { withAgent } from '../recovery/lock-agents.ts';
import { syncAgents } from '../sync/sync.ts';
import { type Pinned, readWork } from '../work/read-work.ts';
import { resolveTarget, type Target, withLandingLock } from '../work/target-branch.ts';
import { requireTeardownTrust } from '../workspace/teardown.ts';
import { clearLanded } from './clear.ts';
import type { Standing } from './decide.ts';
import { LAND_ACTION } from './reconcile.ts';
import { lostEnvironment, recordSetback } from './setback.ts';
import { agentsOf, asCallerOf, surveyTasks } from './survey.ts';

type Job = Standing & { gitDir: string; target: Target; checker: Checker; squash: boolean };

type Choice = { agent: Agent; pinned?: Pinned | undefined };

/** Something that an agent may be able to mend. */
type Fault = { agent: Agent; error: CheckError | ConflictError | MarkersError };

/** Why the task can't land as it is. `faults` are what a retry would send back. */
type Refusal = { error: unknown; faults: Fault[]; agentId?: string };

/** How long to watch agents that look ready, which may only be pausing between two messages. */
const STEADY_TIMEOUT_MS = 5000;
const MOST_WARNINGS = 10;

function refusalOf(agent: Agent, error: unknown): Refusal {
  const isMendable =
    error instanceof ConflictError ||
    error instanceof MarkersError ||
    (error instanceof CheckError && error.failures.length > 0);
  return { error, faults: isMendable ? [{ agent, error }] : [], agentId: agent.id };
}

/** Commits a merge that an agent was asked to resolve. Returns the refusal if conflicts are left. */
async function finishMerge(ctx: Context, agent: Agent, { target }: Job): Promise<Refusal | undefined> {
  if ((await readWork(ctx, agent)).unfinished !== 'merge') return undefined;
  const left = await withAgent(ctx, agent, (current) => closeMerge(ctx, current, target));
  if (left.length === 0) return undefined;
  return refusalOf(agent, new ConflictError(agent, `${agent.name} has not resolved ${listed(left)}.`, left));
}

function faultsOf({ agent, attempt }: Judged, branch: string): Fault[] {
  if (attempt.unfinished !== null) return [];
  if (attempt.outcome === 'conflict')
    return [{ agent, error: ConflictError.with(agent, branch, attempt.conflicts) }];
  if (failuresOfWork(attempt.checks).length === 0) return [];
  return [{ agent, error: new CheckError(agent.name, branch, attempt.checks) }];
}

/** Chooses the attempt to land: the only one, the one that the user has begun to land, or the verdict's. */
async function choose(ctx: Context, job: Job, agents: Agent[]): Promise<Choice | Refusal> {
  const { task, target, checker, squash } = job;
  const begun = agents
    .filter(({ landing }) => landing?.branch === target.branch && !landing.is_partial)
    .slice(0, 1);
  const candidates = begun.length > 0 ? begun : agents;
  const finished = candidates.filter(({ id }) =>
    job.agents.some((seen) => seen.id === id && seen.outcome === 'finished'),
  );
  const unresolved: Refusal[] = [];
  for (const agent of finished) {
    const refusal = await finishMerge(ctx, agent, job);
    if (refusal) unresolved.push(refusal);
  }
  const [only, rival] = candidates;
  if (only && !rival) return unresolved[0] ?? { agent: only };

  // While the user's files are in the way, the plan alone shows that, and spares a judging that takes minutes.
  const delayed = candidates.find(({ id }) => task.delay?.needs_user && id === task.delay.agent_id);
  const obstacle =
    delayed &&
    (await planLanding(ctx, delayed, target, { squash }).then(
      () => undefined,
      (error) => refusalOf(delayed, error),
    ));
  if (obstacle?.faults.length === 0) return obstacle;

  const [first, ...rest] = await judgeAttempts(ctx, candidates, target, checker, { squash });
  if (!first) throw new MusterError('failed', 'Its agents have been removed.');
  if (canLand(first.attempt) && isWinner(first.attempt)) return first;
  const judged: [Judged, ...Judged[]] = [first, ...rest];
  const problem = whyNoWinner(judged, target.branch, `muster pick --batch ${task.batch}`);
  if (canLand(first.attempt)) return { error: toError(problem), faults: [] };
  const faults = [
    ...judged.flatMap((each) => faultsOf(each, target.branch)),
    ...unresolved.flatMap((each) => each.faults),
  ];
  const hasOwnCause = ['empty', 'error'].includes(first.attempt.outcome);
  return { error: toError(hasOwnCause ? whyNotLanded(first, target.branch) : problem), faults };
}

const nothingToLand = ({ id }: Task, { name, empty, note, into }: Landed) =>
  new MusterError(
    'check',
    note ?? `${name} finished ${empty ? 'without changing anything' : `with nothing that ${into} lacks`}.`,
    {
      hint: `see what it said: muster logs ${name}; then send it a message, or: muster tasks retry ${taskName(id)} --fresh`,
    },
  );

/** Takes the landing lock, makes sure that the task is still due, and lands the choice. */
function landChoice(ctx: Context, job: Job, { agent, pinned }: Choice): Promise<void> {
  const { gitDir, task, target, checker, squash } = job;
  return withLandingLock(ctx, gitDir, async () => {
    const { standings } = await surveyTasks(ctx, gitDir, { landing: task.id });
    if (standings.find((each) => each.task.id === task.id)?.step !== 'land') return;
    await requireFinished(ctx, agent);
    const journal = openJournal(ctx, LAND_ACTION);
    const options = { dryRun: false, isUnnamed: true, squash, journal, checker, pinned };
    const landed = await withAgent(ctx, agent, (current) => land(ctx, current, target, options));
    if (landed.outcome === 'nothing') {
      // The user's own checkpoint may have landed all that there was.
      if (agent.landing?.branch !== target.branch || landed.note) throw nothingToLand(task, landed);
      await surveyTasks(ctx, gitDir, { landing: task.id, isComplete: true });
    }
    await clearLanded(ctx, gitDir, task.id);
  });
}

async function requestFor(ctx: Context, { agent, error }: Fault, { target }: Job) {
  if (error instanceof CheckError) {
    // The failure may come from what has landed since the agent started. A sync that is refused changes nothing.
    await syncAgents(ctx, { names: [agent.id] }, { isAutomatic: true });
    return failureMessage(target.branch, error.failures);
  }
  if (error instanceof MarkersError) return markersRequest(error.files);
  const open = await prepareMerge(ctx, agent, target);
  return open.length > 0 ? conflictRequest(target.branch, open) : undefined;
}

/** Prepares each agent's worktree for its fault, and queues the messages. Throws if that fails for them all. */
async function sendFaultsBack(ctx: Context, job: Job, faults: readonly Fault[]): Promise<void> {
  const results = await Promise.allSettled(
    faults.map(async (fault) => ({ agent_id: fault.agent.id, text: await requestFor(ctx, fault, job) })),
  );
  const [first] = results;
  const messages = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  if (messages.length === 0 && first?.status === 'rejected') throw first.reason;
  const outbox = messages.filter(({ text }) => text !== undefined);
  await updateTask(ctx.paths, job.gitDir, job.task.id, (task) =>
    Object.assign(task, { outbox, retries: task.retries + 1, delay: undefined }),
  );
}

async function tryToLand(ctx: Context, gitDir: string, standing: Standing): Promise<Refusal | undefined> {
  const { task, run } = standing;
  const agents = agentsOf(ctx, task);
  const [first] = agents;
  if (!first || !run.land) return undefined;
  if (standing.agents.some(({ status }) => status === 'ready')) {
    const until = ['ready', 'exited', 'stopped'] as const;
    const { problem } = await waitFor(ctx, agents, { until: [...until], timeoutMs: STEADY_TIMEOUT_MS });
    if (problem) return undefined;
  }
  const target = await resolveTarget(ctx, first, task.into);
  const { check, squash } = run.land;
  const checker = await openChecker(ctx, first, target, { check, ranksRivals: agents.length > 1 });
  if (checker.checks.length === 0) {
    throw new MusterError('usage', 'The config no longer has a check, and nothing lands unchecked.', {
      hint: `set check: in muster.yaml, then: muster tasks retry ${taskName(task.id)}`,
    });
  }
  await requireTeardownTrust(ctx, agents);

  const job = { ...standing, gitDir, target, checker, squash: squashes(squash, checker) };
  const choice = await choose(ctx, job, agents);
  const refusal =
    'faults' in choice
      ? choice
      : await landChoice(ctx, job, choice).then(
          () => undefined,
          (error) => (error instanceof UnfinishedError ? undefined : refusalOf(choice.agent, error)),
        );
  if (!refusal || refusal.faults.length === 0 || task.retries >= retryLimitOf(task, run)) return refusal;
  ctx.signal.throwIfAborted();
  await sendFaultsBack(ctx, job, refusal.faults);
  return undefined;
}

/** The hints of `checkpoint` and `pick` are about the branch that is checked out, and know nothing of tasks. */
function hintFor(
  { id, into, attempts }: Task,
  { error, faults, agentId }: Refusal,
  checkedOut: string | undefined,
): string {
  const retry = `muster tasks retry ${taskName(id)}`;
  if (error instanceof CheckError && error.advice) return `${error.advice}; then: ${retry}`;
  if (faults.length > 0) return `send it back again: ${retry}; or start afresh: ${retry} --fresh`;
  const name = attempts.find((attempt) => attempt.id === agentId)?.name ?? 'NAME';
  const hint =
    error instanceof MessageError
      ? `land it with a message that the hook accepts: muster checkpoint ${name} -m MESSAGE`
      : (toProblem(error).hint ?? retry);
  const isElsewhere = into !== checkedOut && /muster (checkpoint|pick)/.test(hint);
  return isElsewhere ? `${hint}; to land it on the task's branch, add --into ${into}` : hint;
}

/** Takes a task one step towards its branch, as its `prompt` would have. Whatever stops it is stored in its record. */
export async function landTask(service: Context, gitDir: string, standing: Standing): Promise<void> {
  const { run } = standing;
  const warnings = new Set<string>();
  const caller = asCallerOf(service, gitDir, run);
  const ctx = { ...(caller ?? service), cwd: run.checkout, warn: (text: string) => void warnings.add(text) };
  const attempt = caller ? tryToLand(ctx, gitDir, standing) : Promise.reject(lostEnvironment(standing.task));
  const refusal = await attempt.catch((error): Refusal => ({ error, faults: [] }));
  if (ctx.signal.aborted) return;
  const checkedOut = refusal && (await currentBranch(ctx).catch(() => undefined));
  await updateTask(ctx.paths, gitDir, standing.task.id, (task) => {
    if (refusal && !task.landed) recordSetback(task, 'unlandable', refusal.error, refusal.agentId);
    if (refusal && task.hold?.kind === 'unlandable') task.hold.hint = hintFor(task, refusal, checkedOut);
    // The warnings of a try that didn't land would come again with the one that does.
    if (task.landed && warnings.size > 0)
      task.warnings = [...(task.warnings ?? []), ...warnings].slice(0, MOST_WARNINGS);
  });
}
