import type { Program } from '../../agents/program.ts';
import { MusterError } from '../../base/error.ts';
import type { Config } from '../../config/load.ts';
import { originUrl } from '../../git/repository.ts';
import { type Agent, type Site, timestamp } from '../../state/record.ts';
import type { Base } from './base-commit.ts';
import type { Context } from '../context.ts';
import { branchName } from '../agent/name-templates.ts';
import type { Project } from '../project.ts';
import { withRoster } from '../agent/allocate.ts';
import { checkRoom, type Lead, workersOf } from './worker-limits.ts';

/** One batch, checked and ready to start. */
export type BatchPlan = {
  prompt: string;
  base: Base;
  name: string | undefined;
  members: { id: string; program: Program }[];
};

export type StartPlan = {
  project: Project;
  config: Config;
  configFile: string | undefined;
  copied: string[];
  maxRunning: number | undefined;
  host?: Site;
  batches: BatchPlan[];
  lead: Lead | undefined;
};

/**
 * Records the agents as `starting`, each with a name, branch, folder, session and ports that no other has.
 * `folders` has, by id, those that are already chosen.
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

  return withRoster(ctx, project, async (roster) => {
    const joining = plan.batches.flatMap(({ members }) => members).length;
    if (plan.lead) checkRoom(config, workersOf(roster.everyone, plan.lead.conversation), joining);
    const now = timestamp();
    const assignPorts = await roster.portAssigner(config);
    const reserved: Agent[] = [];
    for (const { prompt, base, name: wanted, members } of plan.batches) {
      if (wanted && roster.hasName(wanted)) {
        throw new MusterError('usage', `An agent here is already named ${wanted}.`, {
          hint: `choose another name, or: muster kill ${wanted}`,
        });
      }
      const batch = roster.batch();
      for (const { id, program } of members) {
        const name = roster.name(wanted);
        const ownBranch = roster.branch(
          branchName(config.branchName, { name, gitDir, commit: base.commit, batch, prompt }),
        );
        const agent = roster.add({
          git_repo: origin,
          branch_from: base.label,
          branch_name: base.branch ?? ownBranch,
          prompt,
          worktree_path: folders.get(id) ?? roster.folder(root, ownBranch),
          ...(await assignPorts()),
          model: program.name,
          created_at: now,
          updated_at: now,
          id,
          name,
          session: roster.session(base.commit, name),
          batch,
          phase: 'starting',
          program: program.stored,
          git_dir: gitDir,
          checkout,
          config_file: plan.configFile,
          base_commit: base.commit,
          base_ref: base.ref,
          copied: plan.copied.length > 0 ? plan.copied : undefined,
          keeps_branch: base.branch === undefined ? undefined : true,
          dirty_base: base.dirty,
          host: plan.host,
          queued_under: plan.maxRunning,
          lead: plan.lead?.conversation,
        });
        reserved.push(agent);
      }
    }
    return reserved;
  });
}
