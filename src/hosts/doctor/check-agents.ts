/**
 * This folder is the part of `doctor` that deals with hosts. This file finds and repairs faults in each
 * remote agent.
 */
import fs from 'node:fs';
import * as z from 'zod';
import { setupMarker } from '../../agents/job.ts';
import { toProblem } from '../../base/error.ts';
import { repositoryOf, worktreeOf } from '../../fleet/agent/locations.ts';
import type { Context } from '../../fleet/context.ts';
import type { Fault, Finding } from '../../fleet/doctor/finding.ts';
import { goneRepository, rejoin } from '../../fleet/doctor/moved-repository.ts';
import { checkStateFile } from '../../fleet/doctor/records.ts';
import { checkAgent } from '../../fleet/doctor/worktrees.ts';
import type { Project } from '../../fleet/project.ts';
import { withAgent } from '../../fleet/recovery/lock-agents.ts';
import { isRemote } from '../../fleet/remote-steps.ts';
import { resolveCommit } from '../../git/refs.ts';
import { findAdminDir } from '../../git/worktrees.ts';
import { type Agent, hasFiles } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { finishRestore, restoreFiles } from '../../worktree/create.ts';
import { hasWorkingFiles, lastKnownHead, linkWorktree } from '../../worktree/repair.ts';
import { machineOf } from '../machines/find-machine.ts';
import { NoAnswerError } from '../machines/machine.ts';
import { filesSchema, lastFetched, snapshotRef, whyUnfetched } from '../steps/snapshots.ts';
import { withReadDeadline } from '../transport/deadline.ts';
import { linkTo } from '../transport/link.ts';
import { askReadOnly } from '../transport/relay.ts';
import type { Step } from '../transport/stream.ts';

const subjectSchema = z.object({ id: z.string(), files: filesSchema.optional() });

type Subject = z.infer<typeof subjectSchema>;

const faultSchema = z.object({
  level: z.enum(['ok', 'note', 'problem']),
  message: z.string(),
  hint: z.string().optional(),
  isRepairable: z.boolean(),
});

/**
 * Runs on the host. The repair for a deleted worktree restores the last snapshot's files, unless the agent
 * has committed since.
 */
async function faultThere(ctx: Context, { id, files }: Subject): Promise<Fault | undefined> {
  const [damage] = checkStateFile(ctx);
  if (damage) return { ...damage, repair: damage.fix };
  const record = readAgents(ctx.paths).find((each) => each.id === id && each.phase === 'live');
  const fault = record && (await checkAgent(ctx, record, undefined));
  if (!record || !fault?.repair || !files || hasWorkingFiles(record.worktree_path)) return fault;
  const adminDir = findAdminDir(record.git_dir, record.worktree_path);
  if (!adminDir || (lastKnownHead(adminDir) ?? record.base_commit) !== files.head) return fault;
  const repair = async () => {
    linkWorktree(record.worktree_path, adminDir);
    const worktree = worktreeOf(ctx, record);
    await restoreFiles(worktree, files);
    finishRestore(worktree);
    fs.rmSync(setupMarker(ctx.paths.agent(id)), { force: true });
    return 'restored from its last snapshot';
  };
  return { ...fault, repair };
}

const EXAMINE: Step<Subject, z.infer<typeof faultSchema> | null> = {
  name: 'examine',
  input: subjectSchema,
  output: faultSchema.nullable(),
  async run(ctx, subject) {
    const fault = await faultThere(ctx, subject);
    return fault ? faultSchema.parse({ ...fault, isRepairable: fault.repair !== undefined }) : null;
  },
};

const REPAIR: Step<Subject, string> = {
  name: 'repair',
  input: subjectSchema,
  output: z.string(),
  run: async (ctx, subject) => (await (await faultThere(ctx, subject))?.repair?.()) ?? 'repaired',
};

export const REPAIR_STEPS = [EXAMINE, REPAIR];

/**
 * Finds out whether the agent's repository has moved or gone. It is known by the agent's snapshot ref,
 * because a new clone may have the old path.
 */
async function lostRepository(
  ctx: Context,
  agent: Agent,
  here: Project | undefined,
): Promise<Fault | undefined> {
  const isThere = fs.existsSync(agent.git_dir);
  if (isThere && (await resolveCommit(repositoryOf(ctx, agent), snapshotRef(agent)))) return undefined;
  if (!here || !(await resolveCommit(here, snapshotRef(agent))))
    return isThere ? undefined : goneRepository(agent);
  return {
    level: 'problem',
    message: `its repository has moved from ${agent.git_dir}`,
    repair: () => rejoin(ctx, agent, here, agent.worktree_path),
  };
}

async function examine(ctx: Context, agent: Agent): Promise<Fault | undefined> {
  const machine = machineOf(ctx, agent);
  const subject = { id: agent.id, files: lastFetched(ctx, agent)?.files };
  // A host that doesn't answer gets a finding of its own, in check-hosts.ts.
  const found = await withReadDeadline(ctx, machine, (limited) =>
    askReadOnly(limited, agent, EXAMINE, subject),
  ).catch((error) => (error instanceof NoAnswerError ? null : Promise.reject(error)));
  const unfetched = whyUnfetched(ctx, agent);
  if (!found)
    return unfetched
      ? { level: 'problem', message: unfetched, hint: `see it whole: muster diff ${agent.name}` }
      : undefined;
  const { isRepairable, message, ...rest } = found;
  const repair = () => linkTo(machine).ask(ctx, REPAIR, subject);
  return { ...rest, message: `on ${machine.host.name}, ${message}`, ...(isRepairable && { repair }) };
}

export async function diagnoseAgents(ctx: Context, here: Project | undefined): Promise<Finding[]> {
  async function diagnose(agent: Agent): Promise<Finding[]> {
    const fault = await lostRepository(ctx, agent, here)
      .then((lost) => lost ?? examine(ctx, agent))
      .catch((error): Fault => ({ level: 'problem', message: toProblem(error).message }));
    if (!fault) return [];
    const { repair, ...found } = fault;
    return [{ ...found, subject: agent.name, fix: repair && (() => withAgent(ctx, agent, repair)) }];
  }
  return (await Promise.all(readAgents(ctx.paths).filter(isRemote).filter(hasFiles).map(diagnose))).flat();
}
