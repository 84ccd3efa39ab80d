import type { Program } from '../../agents/program.ts';
import { MusterError } from '../../base/error.ts';
import type { Config } from '../../config/load.ts';
import { originUrl } from '../../git/repository.ts';
import { type Agent, type HostAddress, timestamp } from '../../state/record.ts';
import type { SandboxGrants } from '../../state/sandbox-grants.ts';
import { withAllocator } from '../agent/allocate.ts';
import { branchName } from '../agent/name-templates.ts';
import type { Context } from '../context.ts';
import type { Project } from '../project.ts';
import type { Base } from './base-commit.ts';
import { checkRoom, type Lead, workersOf } from './worker-limits.ts';

/** One batch, checked and ready to start. */
export type BatchPlan = {
  prompt: string;
  base: Base;
  name: string | undefined;
  closes?: string | undefined;
  message?: string | undefined;
  members: { id: string; program: Program }[];
  /**
   * Set for the attempts at a stored task. They join its `batch` if it has one, and their name is numbered if an agent
   * has taken it while the task waited.
   */
  task?: { batch: string | undefined };
  /** The existing batch that the agents join. */
  joins?: string;
  /** Gives an agent what it starts with besides its checkout. */
  furnish?(agent: Agent): Promise<void>;
};

export type StartPlan = {
  project: Project;
  config: Config;
  configFile: string | undefined;
  copied: string[];
  maxRunning: number | undefined;
  host?: HostAddress;
  sandbox: SandboxGrants | undefined;
  batches: BatchPlan[];
  lead: Lead | undefined;
};

/**
 * Records the agents as `starting`, each with a name, branch, folder, session and ports that no other has.
 * `folders` maps an agent's id to a folder that is already fixed, because its spare can't be moved.
 */
export async function reserveAgents(
  ctx: Context,
  plan: StartPlan,
  root: string,
  folders: ReadonlyMap<string, string>,
): Promise<Agent[]> {
  const { project, config } = plan;
  const { gitDir, checkout } = project;
  const origin = await originUrl(project);

  return withAllocator(ctx, project, async (allocator) => {
    const joining = plan.batches.flatMap(({ members }) => members).length;
    if (plan.lead) checkRoom(config, workersOf(allocator.everyone, plan.lead.conversation), joining);
    const now = timestamp();
    const assignPorts = await allocator.portAssigner(config);
    const reserved: Agent[] = [];
    for (const { prompt, base, name: wanted, closes, message, members, task, joins } of plan.batches) {
      if (wanted && !task && allocator.hasName(wanted)) {
        throw new MusterError('usage', `An agent here is already named ${wanted}.`, {
          hint: `choose another name, or: muster kill ${wanted}`,
        });
      }
      if (base.folder && allocator.everyone.some(({ worktree_path }) => worktree_path === base.folder))
        throw new MusterError('usage', `Another command has just adopted ${base.folder}.`);
      const batch = joins ?? task?.batch ?? allocator.batch();
      for (const { id, program } of members) {
        const name = allocator.name(wanted);
        const ownBranch = allocator.branch(
          branchName(config.branchName, { name, gitDir, commit: base.commit, batch, prompt }),
        );
        const agent = allocator.add({
          git_repo: origin,
          branch_from: base.label,
          branch_name: base.branch ?? ownBranch,
          prompt,
          worktree_path: base.folder ?? folders.get(id) ?? allocator.folder(root, ownBranch),
          ...(await assignPorts()),
          model: program.name,
          created_at: now,
          updated_at: now,
          id,
          name,
          session: allocator.session(base.commit, name),
          batch,
          phase: 'starting',
          program: program.stored,
          git_dir: gitDir,
          checkout,
          config_file: plan.configFile,
          base_commit: base.commit,
          base_ref: base.ref,
          copied: plan.copied.length > 0 ? plan.copied : undefined,
          keeps_branch: (base.branch ?? base.folder) === undefined ? undefined : true,
          keeps_worktree: base.folder === undefined ? undefined : true,
          pull: base.pull,
          dirty_base: base.dirty,
          host: plan.host,
          sandbox: plan.sandbox,
          queued_under: plan.maxRunning,
          closes,
          message,
          lead: plan.lead?.conversation,
        });
        reserved.push(agent);
      }
    }
    return reserved;
  });
}
