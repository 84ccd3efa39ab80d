/** The operations that a model may ask for. Each MCP tool names the inputs that it offers, and no other gets through. */

import * as z from 'zod';
import { MusterError } from '../base/error.ts';
import { findAgent } from '../fleet/agent/find.ts';
import { diffAgent, diffInput } from '../fleet/changes/diff.ts';
import { checkpoint, checkpointInput } from '../fleet/checkpoint/checkpoint.ts';
import { compare, compareInput } from '../fleet/compare/compare.ts';
import { conflictsInput, findConflicts } from '../fleet/conflicts/conflicts.ts';
import type { Context } from '../fleet/context.ts';
import { waitInput } from '../fleet/feed/wait.ts';
import { parseInput } from '../fleet/input.ts';
import { killAgents, killInput } from '../fleet/kill/kill.ts';
import { askListing } from '../fleet/list/ask-listing.ts';
import { listInput } from '../fleet/list/list.ts';
import { sendInput, sendMessage } from '../fleet/messages/send.ts';
import { startInput } from '../fleet/start/plan.ts';
import { syncAgents, syncInput } from '../fleet/sync/sync.ts';
import { cancelInput, cancelTasks, listTasks, retryInput, retryTasks } from '../fleet/tasks/manage.ts';
import { type Submitted, submit } from '../fleet/tasks/submit.ts';
import { waitForWork } from '../fleet/tasks/wait.ts';
import { planOfList } from '../plans/read-plan.ts';
import { checkModelMessage, checkModelTasks, refuseFlagLike } from './model-input.ts';
import { defineOperation } from './operation.ts';

const CHECK_IS_PRIVILEGED = { check: 'replaces the checks in config' };

/** The input is parsed before `submit` sees it, so that none of that one's further inputs gets through. */
async function start(ctx: Context, input: z.input<typeof startInput>): Promise<Submitted> {
  const { tasks, ...options } = parseInput(startInput, input);
  if (tasks && (options.prompt !== '' || options.name !== undefined)) {
    throw new MusterError('usage', 'tasks goes with neither a prompt nor a name.', {
      hint: 'give each task its own',
    });
  }
  return submit(ctx, options, tasks && planOfList(tasks));
}

export const MODEL_OPERATIONS = {
  start: defineOperation({
    effect: 'adds',
    input: startInput,
    run: start,
    privileged: { config: 'names a file that chooses what is run' },
    revisions: ['base', 'branch'],
    async guard(ctx, { prompt = '', agents, model, tasks = [{ prompt }], sandbox }, refusal) {
      if (sandbox === false) throw refusal('only the user can turn the sandbox off', 'leave out sandbox');
      for (const { base } of tasks) refuseFlagLike('base', base, refusal);
      const filledIn = tasks.map((task) => ({ agents, model, ...task }));
      await checkModelTasks(ctx, filledIn, refusal);
    },
  }),
  list: defineOperation({
    effect: 'reads',
    input: listInput,
    run: async (ctx, input) =>
      (await askListing(ctx, { ...parseInput(listInput, input), wholePrompts: true })).agents,
  }),
  wait: defineOperation({ effect: 'reads', input: waitInput, run: waitForWork }),
  send: defineOperation({
    effect: 'adds',
    input: sendInput,
    run: sendMessage,
    privileged: { raw: 'lets a program take the message for a command' },
    guard: async (ctx, { name, message }, refusal) =>
      checkModelMessage(ctx, await findAgent(ctx, name), message, refusal),
  }),
  diff: defineOperation({ effect: 'reads', input: diffInput, run: diffAgent }),
  compare: defineOperation({
    effect: 'adds',
    input: compareInput,
    run: compare,
    privileged: CHECK_IS_PRIVILEGED,
    revisions: ['into'],
  }),
  conflicts: defineOperation({
    effect: 'reads',
    input: conflictsInput,
    run: findConflicts,
    revisions: ['into'],
  }),
  checkpoint: defineOperation({
    effect: 'changes',
    input: checkpointInput,
    run: checkpoint,
    privileged: CHECK_IS_PRIVILEGED,
    revisions: ['into'],
  }),
  sync: defineOperation({ effect: 'changes', input: syncInput, run: syncAgents }),
  tasks: defineOperation({ effect: 'reads', input: z.object({}), run: listTasks }),
  retryTasks: defineOperation({
    effect: 'changes',
    input: retryInput,
    run: retryTasks,
    privileged: { now: "overrides the plan's order and the user's limit on cost" },
  }),
  cancelTasks: defineOperation({ effect: 'changes', input: cancelInput, run: cancelTasks }),
  kill: defineOperation({
    effect: 'changes',
    input: killInput,
    run: killAgents,
    privileged: { force: "discards work that can't be saved" },
  }),
};
