/**
 * This folder is the backlog: tasks that wait as records, start when there is room, and with `--land` land by
 * themselves. This file decides. From the records and the agents' statuses alone, it says how each task stands and
 * what is to be done next. The other files read those facts, and act.
 */
import { mayBeWorking, type Outcome, whyUnfinished } from '../../agents/outcome.ts';
import type { Status } from '../../agents/status.ts';
import { usageLimitOf } from '../../agents/usage-limit.ts';
import { listed } from '../../base/text/words.ts';
import {
  type Backlog,
  hasLanded,
  isBeingStarted,
  isDelivered,
  isWaiting,
  type Run,
  retryLimitOf,
  runOf,
  type Task,
  taskName,
} from '../../state/task-record.ts';

export const TASK_STATES = [
  'landed',
  'needs-you',
  'failed',
  'working',
  'queued',
  'blocked',
  'cancelled',
] as const;

export type TaskState = (typeof TASK_STATES)[number];

/** What deciding needs to know of an agent. */
export type Seen = {
  id: string;
  name: string;
  status: Status;
  outcome: Outcome;
  exitCode?: number | undefined;
  detail?: string | undefined;
  /** What it asks, if it is waiting for an answer. */
  question?: string | undefined;
  /** Why nothing current is known of it, if its host doesn't answer. */
  silence?: string | undefined;
  /** Its session is gone though muster didn't end it, as after a reboot. */
  wasCutOff: boolean;
  wasPrompted: boolean;
};

export type Standing = {
  task: Task;
  run: Run;
  state: TaskState;
  reason: string;
  hint?: string | undefined;
  /** The task's agents that still exist. */
  agents: Seen[];
  /** What the service should do for it now, other than to start it. */
  step?: 'land' | 'clear' | 'revive' | 'send' | undefined;
  /** Whether it can still get further without the user changing the backlog. A run is over when none of its can. */
  isMoving?: boolean;
  /** How many of its attempts are to be started now. */
  starts?: number;
};

type Verdict = Omit<Standing, 'task' | 'run' | 'agents'>;

/** An agent that keeps being cut off may itself be the cause. */
const MOST_REVIVALS = 3;

const dollars = (sum: number) => `$${sum.toFixed(2)}`;

export const costOf = ({ attempts }: Task) => attempts.reduce((sum, { cost = 0 }) => sum + cost, 0);

/** What is known to have been spent, by run. */
export function spendingOf({ runs, tasks }: Backlog): Map<number, number> {
  const sums = new Map(runs.map(({ id, written_off = 0 }) => [id, written_off]));
  for (const task of tasks) sums.set(task.run, (sums.get(task.run) ?? 0) + costOf(task));
  return sums;
}

/** The tasks that must land before this one may start or land. */
export const blockersOf = (task: Task, byId: ReadonlyMap<number, Task>): Task[] =>
  task.after.flatMap((id) => byId.get(id) ?? []).filter((each) => !isDelivered(each));

/** The ids of the tasks that a blocked one comes after. */
export const awaitedIn = (standings: readonly Standing[]) =>
  new Set(standings.flatMap(({ task, state }) => (state === 'blocked' ? task.after : [])));

/** Whether a merge with git, of which no command would tell, could let a blocked task go on. */
export function awaitsMerge(standings: readonly Standing[]): boolean {
  const awaited = awaitedIn(standings);
  return standings.some(
    ({ task, agents }) =>
      awaited.has(task.id) &&
      !isDelivered(task) &&
      (agents.length > 0 || hasLanded(task) || task.merge_search?.is_pushed),
  );
}

function blockedBy(task: Task, blockers: readonly Task[]): Verdict {
  const names = blockers.map(({ id }) => taskName(id));
  const isHopeless = blockers.some(
    (each) => hasLanded(each) || (each.hold && each.hold.kind !== 'unlandable'),
  );
  return {
    state: 'blocked',
    reason: `waits for ${listed(names, 4)} to land`,
    hint: isHopeless ? `to go ahead without that: muster tasks retry ${taskName(task.id)} --now` : undefined,
  };
}

/** The verdict on a task that has landed, or that muster has given up. */
function judgeEnded({ id, landed, hold }: Task, agents: readonly Seen[]): Verdict | undefined {
  const hint = `muster tasks retry ${taskName(id)}`;
  if (landed?.missing_from)
    return { state: 'needs-you', reason: `its landing was taken off ${landed.branch}`, hint };
  if (landed) {
    const reason = `${landed.commit.slice(0, 7)} on ${landed.branch}`;
    return { state: 'landed', reason, ...(landed.clears && { step: 'clear', isMoving: true }) };
  }
  if (!hold || hold.kind === 'unlandable') return undefined;
  if (hold.kind === 'unstartable') return { state: 'failed', reason: hold.reason, hint };
  const left =
    agents.length > 0 ? `, but ${listed(agents.map(({ name }) => name))} can be landed by hand` : '';
  return { state: 'cancelled', reason: hold.reason + left };
}

function judgeUnstarted(task: Task, run: Run, blockers: readonly Task[], spent: number): Verdict {
  if (blockers.length > 0) return blockedBy(task, blockers);
  if (run.max_cost !== undefined && spent >= run.max_cost && !task.ignores_cost) {
    return {
      state: 'queued',
      reason: `${dollars(spent)} is spent, and --max-cost is ${dollars(run.max_cost)}`,
      hint: `to start it anyway: muster tasks retry ${taskName(task.id)} --now`,
    };
  }
  const { reason = 'waits for room', hint, needs_user } = task.delay ?? {};
  return { state: needs_user ? 'needs-you' : 'queued', reason, hint, isMoving: true };
}

export function needsReviving(task: Task, run: Run, agent: Seen): boolean {
  if (task.hold || agent.outcome === 'finished' || mayBeWorking(agent)) return false;
  return agent.wasCutOff && task.revivals < MOST_REVIVALS && (run.land !== undefined || !agent.wasPrompted);
}

/** The verdict on a task whose agents have not all ended their turns. */
function judgeAtWork(task: Task, run: Run, agents: readonly Seen[]): Verdict | undefined {
  const working = (reason: string): Verdict => ({ state: 'working', reason, isMoving: true });
  if (agents.some((agent) => needsReviving(task, run, agent)))
    return { ...working('starts again, after being cut off'), step: 'revive' };
  const asking = agents.find(({ status }) => status === 'waiting');
  if (asking) {
    const reason = `${asking.name} asks: ${asking.question ?? 'see its terminal'}`;
    return { state: 'needs-you', reason, hint: `muster attach ${asking.name}`, isMoving: true };
  }
  const silence = agents.find((agent) => agent.silence)?.silence;
  if (silence) return working(silence);
  const busy = agents.filter(mayBeWorking).map(({ name }) => name);
  const retry = task.retries > 0 ? ` (retry ${task.retries} of ${retryLimitOf(task, run)})` : '';
  if (busy.length > 0) return working(`${listed(busy, 3)} ${busy.length > 1 ? 'are' : 'is'} at work${retry}`);
  if (isWaiting(task)) return working(task.delay?.reason ?? 'waits for room for its other attempts');
  return agents.length === 0 || isBeingStarted(task) ? working('is starting') : undefined;
}

function judgeUnfinished(task: Task, agents: readonly Seen[]): Verdict {
  const names = agents.map(({ name }) => name).join(' ');
  return {
    state: agents.some(({ outcome }) => outcome === 'failed') ? 'failed' : 'needs-you',
    reason: listed(
      agents.map((agent) => `${agent.name} ${whyUnfinished(agent)}`),
      3,
    ),
    hint: `resume ${names} or send a message; or start afresh: muster tasks retry ${taskName(task.id)}`,
  };
}

/** The verdict on a task that is ready for `step`, unless an earlier try has put that off. */
function due({ delay }: Task, step: Standing['step'], reason: string, now: number): Verdict {
  return {
    state: delay?.needs_user ? 'needs-you' : 'working',
    reason: delay?.reason ?? reason,
    hint: delay?.hint,
    step: delay && delay.until > now ? undefined : step,
    isMoving: true,
  };
}

function judgeFinished(task: Task, run: Run, agents: Seen[], blockers: Task[], now: number): Verdict {
  if (!run.land) {
    const command = agents.length > 1 ? `pick --batch ${task.batch}` : `checkpoint ${agents[0]?.name}`;
    return { state: 'needs-you', reason: 'has finished, and is yours to land', hint: `muster ${command}` };
  }
  return blockers.length > 0
    ? blockedBy(task, blockers)
    : due(task, 'land', 'is being checked and landed', now);
}

/**
 * How many places a task takes besides those of its working agents. One that is about to land keeps a place, so that
 * the next task starts from a branch that has its work.
 */
function placesKept({ task, run, state, agents, step }: Standing): number {
  if (task.outbox && state === 'working') return task.outbox.length;
  // A new agent would only run into the same limit.
  const limited = agents.filter((agent) => agent.outcome === 'failed' && usageLimitOf(agent));
  if (state === 'failed' && limited.length > 0) return limited.length;
  if (step === 'revive') return agents.filter((agent) => needsReviving(task, run, agent)).length;
  return state === 'working' && !isWaiting(task) && !agents.some(mayBeWorking) ? 1 : 0;
}

/** Shares out the free places, oldest task first. */
function admit(standings: readonly Standing[], everyone: readonly Seen[], now: number): void {
  let taken = everyone.filter(mayBeWorking).length;
  for (const standing of standings) taken += placesKept(standing);
  for (const standing of standings) {
    const { task, run, isMoving } = standing;
    if (!isWaiting(task) || !isMoving) continue;
    const room = (run.max_running ?? Number.POSITIVE_INFINITY) - taken;
    const places = Math.max(0, Math.min(task.size - task.attempts.length, room));
    // A task that couldn't start keeps its places, since the next would most likely fail for the same cause.
    taken += places;
    if (places > 0 && (task.delay?.until ?? 0) <= now) standing.starts = places;
  }
}

/** A blocked task is moving if all that it waits for is. Dependencies may lie later in the list, after a plan's edit. */
function markBlockedThatMove(standings: readonly Standing[], byId: ReadonlyMap<number, Task>): void {
  const standingOf = new Map(standings.map((standing) => [standing.task.id, standing]));
  function isMoving(standing: Standing | undefined): boolean {
    if (standing?.state === 'blocked' && standing.isMoving === undefined) {
      // This stands while the dependencies are looked at, which would end a cycle.
      standing.isMoving = false;
      standing.isMoving = blockersOf(standing.task, byId).every(({ id }) => isMoving(standingOf.get(id)));
    }
    return standing?.isMoving === true;
  }
  for (const standing of standings) isMoving(standing);
}

/** `everyone` is all the agents of the repository, since those that belong to no task take places too. */
export function decide(backlog: Backlog, everyone: readonly Seen[], now: number): Standing[] {
  const seen = new Map(everyone.map((agent) => [agent.id, agent]));
  const byId = new Map(backlog.tasks.map((task) => [task.id, task]));
  const spending = spendingOf(backlog);

  function judge(task: Task, run: Run, agents: Seen[]): Verdict {
    const ended = judgeEnded(task, agents);
    if (ended) return ended;
    const blockers = blockersOf(task, byId);
    if (task.attempts.length === 0) return judgeUnstarted(task, run, blockers, spending.get(run.id) ?? 0);
    if (task.outbox) return due(task, 'send', 'is being given another turn', now);
    const atWork = judgeAtWork(task, run, agents);
    if (atWork) return atWork;
    const { upstream } = task.merge_search ?? {};
    if (upstream && (task.hold || !run.land)) {
      const reason = `is on ${upstream}, but not yet on ${task.into}`;
      return { state: 'needs-you', reason, hint: `bring ${task.into} up to date, as with: git pull` };
    }
    if (task.hold) return { state: 'needs-you', reason: task.hold.reason, hint: task.hold.hint };
    if (!agents.some(({ outcome }) => outcome === 'finished')) return judgeUnfinished(task, agents);
    return judgeFinished(task, run, agents, blockers, now);
  }

  const standings = backlog.tasks.map((task): Standing => {
    const run = runOf(backlog, task);
    const agents = task.attempts.flatMap(({ id }) => seen.get(id) ?? []);
    return { task, run, agents, ...judge(task, run, agents) };
  });
  admit(standings, everyone, now);
  markBlockedThatMove(standings, byId);
  return standings;
}
