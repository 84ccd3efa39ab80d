/** What `prompt` checks and settles for a run's tasks, beyond what it does for any agents. */
import { findAdapter } from '../../agents/programs/index.ts';
import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import {
  branchRef,
  changeRefs,
  currentBranch,
  isValidBranchName,
  listRefs,
  shortRef,
} from '../../git/refs.ts';
import type { PlannedTask } from '../../plans/plan.ts';
import type { Task } from '../../state/task-record.ts';
import type { Context } from '../context.ts';
import type { Base } from '../start/base-commit.ts';
import type { StartPlan } from '../start/reserve.ts';
import { hasSignals } from '../status/read-status.ts';

type Options = {
  land: boolean;
  check?: string | undefined;
  into?: string | undefined;
  base?: string | undefined;
  maxRunning?: number | undefined;
  maxCost?: number | undefined;
  dryRun?: boolean | undefined;
};

/** Where a task starts, and the branch that it is meant for. */
export type Destination = Pick<Task, 'base' | 'into'>;

function warnOfPrograms(ctx: Context, { batches, host, config }: StartPlan, options: Options): void {
  // A remote agent's program is only known on its host.
  if (host) return;
  const programs = batches.flatMap(({ members }) => members.map(({ program }) => program));
  const namesOf = (some: typeof programs) => listed([...new Set(some.map(({ name }) => name))]);
  const unreadable = programs.filter(({ stored }) => !hasSignals({ program: stored }));
  const isLimited = programs.length > (options.maxRunning ?? config.maxRunning ?? programs.length);
  if (unreadable.length > 0 && (options.land || isLimited))
    ctx.warn(
      `muster can't tell when ${namesOf(unreadable)} has finished, so a task counts as working until that exits.`,
    );
  const unmetered = programs.filter(({ stored }) => !findAdapter(stored.adapter)?.usage);
  if (unmetered.length > 0 && options.maxCost !== undefined)
    ctx.warn(`muster can't tell what ${namesOf(unmetered)} costs, so --max-cost doesn't count that.`);
}

export function refuseUnfitRun(ctx: Context, plan: StartPlan, options: Options): void {
  if (options.land && options.check === undefined && !plan.config.check?.length) {
    throw new MusterError('usage', '--land needs a check, since nobody looks at the work before it lands.', {
      hint: 'set check: in muster.yaml, or give --check COMMAND',
    });
  }
  const names = new Set(plan.project.agents.map(({ name }) => name));
  for (const { name } of plan.batches) {
    if (name === undefined) continue;
    if (names.has(name)) {
      throw new MusterError('usage', `An agent here is already named ${name}.`, {
        hint: `choose another name, or: muster kill ${name}`,
      });
    }
    names.add(name);
  }
  warnOfPrograms(ctx, plan, options);
}

const localBranchOf = ({ ref }: Base) => (ref?.startsWith(branchRef('')) ? shortRef(ref) : undefined);

/** Returns the branch as a base, after creating it at `from` if there is none of that name. */
async function openBranch(
  ctx: Context,
  { project }: StartPlan,
  branch: string,
  from: Base,
  dryRun = false,
): Promise<Base> {
  const ref = branchRef(branch);
  if (!(await isValidBranchName(project, branch)))
    throw new MusterError('usage', `${branch} is not a branch name.`);
  const owner = project.agents.find(({ branch_name }) => branch_name === branch);
  if (owner) {
    throw new MusterError('usage', `${branch} is ${owner.name}'s own branch.`, {
      hint: 'name another with --into BRANCH',
    });
  }
  const tip = (await listRefs(project, ref)).get(ref);
  if (!tip && dryRun) ctx.warn(`There is no branch ${branch}, so it would be created from ${from.label}.`);
  else if (!tip) {
    await changeRefs(project, [{ ref, from: null, to: from.commit }], 'branch for a backlog');
    ctx.warn(`There was no branch ${branch}, so it was created from ${from.label}.`);
  }
  return { label: branch, ref, commit: tip ?? from.commit };
}

/**
 * A task is meant for the branch that it starts from, unless `--into` names one. A task that lands by itself starts
 * from the branch that it is meant for, so that it sees what has landed, unless it is free to and given another base.
 */
export async function planDestinations(
  ctx: Context,
  plan: StartPlan,
  tasks: readonly PlannedTask[],
  options: Options,
): Promise<Destination[]> {
  const destinations: Destination[] = [];
  const branches = new Map<string, Base>();
  const current = await currentBranch({ ...plan.project, cwd: plan.project.checkout });
  for (const [n, { base }] of plan.batches.entries()) {
    if (!options.land) {
      destinations.push({ base, into: localBranchOf(base) });
      continue;
    }
    const isGiven = (tasks[n]?.base ?? options.base) !== undefined;
    const into =
      options.into === undefined ? (isGiven && localBranchOf(base)) || current : shortRef(options.into);
    if (into === undefined) {
      throw new MusterError('usage', 'HEAD is detached, so there is no current branch to land on.', {
        hint: 'name the branch with --into BRANCH',
      });
    }
    const branch = branches.get(into) ?? (await openBranch(ctx, plan, into, base, options.dryRun));
    branches.set(into, branch);
    const keepsBase = isGiven && tasks[n]?.after.length === 0 && branch.commit !== base.commit;
    destinations.push({ base: keepsBase ? base : branch, into });
  }
  return destinations;
}
