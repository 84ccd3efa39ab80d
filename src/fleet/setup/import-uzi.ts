/** `muster import-uzi`, which adopts the agents that Uzi started, leaving their worktrees and sessions in use. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { paneTag } from '../../agents/job.ts';
import { resolveProgram } from '../../agents/program.ts';
import type { Place } from '../../base/env.ts';
import { MusterError, toProblem } from '../../base/error.ts';
import { parseJson, readIfExists, realPathIfExists, uniqueId } from '../../base/files.ts';
import { branchRef, isAncestor, mergeBases, resolveCommit } from '../../git/refs.ts';
import { findRepository } from '../../git/repository.ts';
import { adminDirOf, listCheckouts } from '../../git/worktrees.ts';
import { type Agent, timestamp } from '../../state/record.ts';
import { DamagedStateError, readAgents } from '../../state/store.ts';
import { listPanes, TAG_OPTION } from '../../tmux/panes.ts';
import { safeName } from '../../tmux/sessions.ts';
import { tryTmux } from '../../tmux/tmux.ts';
import { withAllocator } from '../agent/allocate.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { logAction } from '../journal/journal.ts';
import { findProject } from '../project.ts';

const importInput = z.object({ file: z.string().optional() });

const uziRecord = z.object({
  git_repo: z.string().default(''),
  branch_from: z.string().default(''),
  branch_name: z.string().min(1),
  prompt: z.string().default(''),
  worktree_path: z.string().min(1),
  port: z.int().min(0).max(65_535).optional(),
  model: z.string().default(''),
  created_at: z.string().default(''),
});

type UziRecord = z.infer<typeof uziRecord>;

/** `name` is null if the agent was not imported, and `reason` then says why. */
export type Imported = { session: string; name: string | null; reason?: string };

const UZI_WINDOWS = { agent: 'agent', dev: 'uzi-dev' };

/**
 * Finds where an agent of Uzi's started. Uzi's `branch_from` is only origin's default branch. The real branch is named
 * in a file of Uzi's, and the commit in the session's name.
 */
async function findBase(worktree: Place, uziDir: string, session: string, record: UziRecord) {
  const label =
    readIfExists(path.join(uziDir, 'worktree', path.basename(session), 'tree'))?.trim() || record.branch_from;
  const tip = label ? await resolveCommit(worktree, branchRef(label)) : undefined;
  const hash = /-([0-9a-f]{4,40})-[^-]+$/.exec(session)?.[1];
  const named = hash && (await resolveCommit(worktree, hash));
  const commit =
    named && (await isAncestor(worktree, named, 'HEAD'))
      ? named
      : tip && (await mergeBases(worktree, 'HEAD', [tip]))[0];
  if (!commit) throw new MusterError('failed', "the commit that it started from can't be found");
  return { branch_from: label, base_commit: commit, base_ref: tip && branchRef(label) };
}

/**
 * Guesses the user's checkout, since Uzi doesn't record where it was run. Uzi's own worktrees are passed over, because
 * in a bare repository git may list one of them first.
 */
async function findCheckout(ctx: Context, worktree: Place, gitDir: string): Promise<string> {
  const here = await findProject(ctx).catch(() => undefined);
  const candidates = [
    ...(here?.gitDir === gitDir ? [here.checkout] : []),
    ...(await listCheckouts(worktree)).map((checkout) => checkout.path),
  ];
  return candidates.find((folder) => path.dirname(folder) !== path.dirname(worktree.cwd)) ?? gitDir;
}

/** An agent is imported even if its program isn't installed, because `resume` looks for the program again. */
function programFor({ self }: Context, worktree: Place, model: string): Agent['program'] {
  try {
    return resolveProgram(model, { ...worktree, self, checkout: worktree.cwd, configured: {} }).stored;
  } catch {
    const [file = '', ...args] = model.split(/\s+/);
    return { command: [file, ...args] };
  }
}

/** Marks the panes of a session that is still there as the agent's. */
async function adoptPanes(ctx: Context, session: string, id: string): Promise<void> {
  for (const [role, window] of Object.entries(UZI_WINDOWS)) {
    await tryTmux(ctx.env, [
      ['set-option', '-p', '-t', `=${session}:=${window}`, TAG_OPTION, paneTag(id, role)],
    ]);
  }
}

async function importOne(
  ctx: Context,
  uziDir: string,
  session: string,
  raw: unknown,
  batches: Map<string, string>,
): Promise<Agent> {
  const record = uziRecord.safeParse(raw).data;
  if (!record) throw new MusterError('failed', "its record is not in Uzi's form");
  const folder = realPathIfExists(record.worktree_path);
  if (!folder) throw new MusterError('failed', 'its worktree is gone');
  if (readAgents(ctx.paths).some((agent) => agent.worktree_path === folder))
    throw new MusterError('failed', 'muster already has it');
  const worktree = { cwd: folder, env: ctx.env };
  const gitDir = (await findRepository(worktree))?.gitDir;
  if (!gitDir || !adminDirOf(gitDir, folder))
    throw new MusterError('failed', `${folder} is not a linked git worktree`);

  const [base, checkout, panes] = await Promise.all([
    findBase(worktree, uziDir, session, record),
    findCheckout(ctx, worktree, gitDir),
    listPanes(ctx.env),
  ]);
  const isOpen = panes.some((pane) => pane.session === session);
  const model = record.model.trim() || 'claude';
  const agent = await withAllocator(ctx, { ...worktree, gitDir }, async (allocator) => {
    const name = allocator.name(safeName(session.replace(/.*-/, '')).toLowerCase() || undefined);
    const task = `${gitDir} ${base.base_commit} ${record.prompt}`;
    const batch = batches.get(task) ?? allocator.batch();
    batches.set(task, batch);
    return allocator.add({
      ...record,
      ...base,
      worktree_path: folder,
      port: record.port || undefined,
      model,
      created_at: timestamp(Date.parse(record.created_at) || undefined),
      updated_at: timestamp(),
      id: uniqueId(),
      name,
      session:
        isOpen && !allocator.hasSession(session)
          ? session
          : allocator.session(base.base_commit, name, safeName(session)),
      batch,
      phase: 'live',
      program: programFor(ctx, worktree, model),
      git_dir: gitDir,
      checkout,
      prompted: true,
      adopted: isOpen || undefined,
    });
  });
  if (isOpen) await adoptPanes(ctx, session, agent.id);
  return agent;
}

/** Adopts the agents in Uzi's state file, of every repository. The file is only read. */
export async function importUzi(ctx: Context, input: z.input<typeof importInput>): Promise<Imported[]> {
  const file = path.resolve(
    ctx.cwd,
    parseInput(importInput, input).file ?? path.join(ctx.paths.home, '.local/share/uzi/state.json'),
  );
  if (!fs.existsSync(file)) {
    throw new MusterError('failed', `Uzi has no state file at ${file}.`, {
      hint: 'if it is elsewhere, name it with --file',
    });
  }
  const records = parseJson(
    z.record(z.string(), z.unknown()),
    new TextDecoder().decode(fs.readFileSync(file)),
  );
  if (!records)
    throw new MusterError('failed', `${file} is not a JSON object of Uzi's agents.`, {
      hint: 'repair the file, then try again',
    });

  const agents: Agent[] = [];
  const results: Imported[] = [];
  const batches = new Map<string, string>();
  for (const [session, record] of Object.entries(records)) {
    try {
      agents.push(await importOne(ctx, path.dirname(file), session, record, batches));
      results.push({ session, name: agents.at(-1)?.name ?? null });
    } catch (error) {
      if (error instanceof DamagedStateError) throw error;
      results.push({ session, name: null, reason: toProblem(error).message });
    }
  }
  logAction(ctx, 'import-uzi', agents);
  return results;
}
