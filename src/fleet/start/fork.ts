/**
 * `muster fork`. A fork is another attempt in an agent's batch. It has that agent's base, so what it inherits is its
 * work too: the commits on a branch of its own, and the rest as uncommitted changes.
 */

import * as z from 'zod';
import { findAdapter } from '../../agents/programs/index.ts';
import { MusterError } from '../../base/error.ts';
import { makePrivateDir } from '../../base/files.ts';
import { git } from '../../git/git.ts';
import { writeForkNote } from '../../state/fork-note.ts';
import { addToLedger, readLedger } from '../../state/ledger.ts';
import { requireWholePrompt } from '../../state/long-prompts.ts';
import type { Agent } from '../../state/record.ts';
import { describeUnwanted } from '../../worktree/content/unwanted.ts';
import { checkOutSnapshot } from '../../worktree/create.ts';
import { withScratchIndex } from '../../worktree/index-copy.ts';
import type { Snapshot } from '../../worktree/snapshot.ts';
import { adapterRecordsOf } from '../agent/adapter-records.ts';
import { findAgent } from '../agent/find.ts';
import { worktreeOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { checkText, parseInput } from '../input.ts';
import { refuseUnfinished } from '../landing/can-land.ts';
import { findProject } from '../project.ts';
import { withAgent } from '../recovery/lock-agents.ts';
import { carryConversation } from '../sandbox/carry-conversation.ts';
import { readWork } from '../work/read-work.ts';
import { planStart, startInput } from './plan.ts';
import { type Started, startPlanned } from './start.ts';

export const forkInput = startInput.pick({ agents: true, model: true, sandbox: true }).extend({
  name: z.string(),
  /** The name for the fork. */
  as: z.string().optional(),
  prompt: z.string().optional(),
  conversation: z.boolean().default(true),
});

/** `continuing` names the forks that go on from the conversation of the agent `from`. */
export type Forked = Started & { from: string; continuing: string[] };

const CARRY_ON = 'Carry on with the task, if any of it is left.';

const paragraphs = (...texts: (string | undefined)[]) => texts.filter(Boolean).join('\n\n');

/** Reads the agent's commits, index and files as git objects, without touching them. */
async function readInheritance(ctx: Context, agent: Agent): Promise<Snapshot> {
  const worktree = worktreeOf(ctx, agent);
  const work = await readWork(ctx, agent);
  refuseUnfinished(agent, work, 'sync');
  const { leftOut = [], nested = [] } = work.files?.survey ?? {};
  if (leftOut.length > 0) ctx.warn(`The fork doesn't get ${describeUnwanted(leftOut)}.`);
  for (const folder of nested) ctx.warn(`The fork doesn't get ${folder}, which is a repository of its own.`);
  const staged = await withScratchIndex(worktree, (index) => git(worktree, ['write-tree'], { index }));
  return { commit: work.tree, head: work.head, staged };
}

/** A conversation is full of paths in the first agent's worktree, where the fork must not go on writing. */
const movedNotice = (source: Agent, fork: Agent) =>
  `This conversation has been forked. You now work in ${fork.worktree_path}, which has a copy of the work so far. ` +
  `Leave ${source.worktree_path} alone: another agent goes on there.`;

const INHERITED_NOTICE = 'Some work on this has been done already. See git status and git log.';

export async function forkAgent(outer: Context, input: z.input<typeof forkInput>): Promise<Forked> {
  const options = parseInput(forkInput, input);
  if (options.prompt !== undefined) checkText(options.prompt, 'prompt');
  const found = await findAgent(outer, options.name);
  if (found.host) {
    throw new MusterError(
      'usage',
      `${found.name} is on ${found.host.name}, and only a local agent can be forked.`,
      {
        hint: `push its work with muster pr ${found.name}, then start from that branch with muster prompt --base`,
      },
    );
  }
  // A fork belongs to the checkout that the agent was started from, and takes its config and copies from there.
  const isThere = (await findProject(outer))?.checkout === found.checkout;
  const ctx = isThere ? outer : { ...outer, cwd: found.checkout };
  const [source, snapshot] = await withAgent(
    ctx,
    found,
    async (agent) => [agent, await readInheritance(ctx, agent)] as const,
  );
  const ledger = readLedger(ctx.paths, source.id);
  const task = requireWholePrompt(ctx.paths, source);
  const prompt = paragraphs(task, options.prompt);
  const adapter = options.conversation ? findAdapter(source.program.adapter) : undefined;
  const forkPoint = adapter?.forkPoint?.(adapterRecordsOf(ctx, source));
  const continuing = new Set<string>();

  async function furnish(fork: Agent): Promise<void> {
    await checkOutSnapshot(worktreeOf(ctx, fork), snapshot);
    makePrivateDir(ctx.paths.agent(fork.id));
    addToLedger(ctx.paths, fork.id, ledger);
    const same = fork.program.adapter === adapter?.name ? forkPoint : undefined;
    const conversation = same && fork.sandbox ? carryConversation(ctx, source, fork, same) : same;
    if (conversation !== undefined) {
      continuing.add(fork.id);
      const opening = paragraphs(movedNotice(source, fork), options.prompt ?? CARRY_ON);
      return writeForkNote(ctx.paths, fork.id, { opening, conversation });
    }
    const opening = prompt && paragraphs(task, INHERITED_NOTICE, options.prompt ?? CARRY_ON);
    writeForkNote(ctx.paths, fork.id, { opening });
  }

  const { agents, model, as: name } = options;
  // A fork runs the code that it inherits, so it stays in a sandbox whatever config says by now.
  const sandbox = source.sandbox ? true : options.sandbox;
  const request = {
    prompt,
    noPrompt: prompt === '',
    agents,
    model,
    name,
    config: source.config_file,
    sandbox,
  };
  const plan = await planStart(ctx, parseInput(startInput, request), {
    base: {
      label: source.branch_from,
      commit: source.base_commit,
      ref: source.base_ref,
      dirty: source.dirty_base,
      tip: snapshot.head,
    },
    like: source,
  });
  const batches = plan.batches.map((batch) => ({
    ...batch,
    closes: source.closes,
    message: source.message,
    joins: source.batch,
    furnish,
  }));
  const started = await startPlanned(ctx, { ...plan, batches });
  return {
    ...started,
    from: source.name,
    continuing: started.agents.filter(({ id }) => continuing.has(id)).map((agent) => agent.name),
  };
}
