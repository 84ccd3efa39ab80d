/** `muster auto`, which answers agents' requests for permission by the user's rules. */

import path from 'node:path';
import * as z from 'zod';
import type { Request } from '../../agents/status.ts';
import { actionSchema } from '../../base/action.ts';
import { toProblem } from '../../base/error.ts';
import { realPathIfExists } from '../../base/files.ts';
import { tryLock } from '../../base/lock.ts';
import { type Decision, decide } from '../../permissions/decide.ts';
import { type AuditEntry, appendAudit, readAudit } from '../../state/audit.ts';
import { autoApprovalLock } from '../../state/locks.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { findAgents, meansAll } from '../agent/find.ts';
import type { Context } from '../context.ts';
import { followFleet } from '../feed/follow.ts';
import { type FeedStatus, selects, type Wanted } from '../feed/update.ts';
import { names, parseInput } from '../input.ts';
import { type Alert, createCommandNotifier } from '../notices/notifier.ts';
import { openProject, readConfig } from '../project.ts';
import { defineStep } from '../remote-steps.ts';
import { readAgentStatus, readAgentStatuses } from '../status/read-status.ts';
import { answerRequest } from './approve-deny.ts';

const all = z.boolean().default(false);
const autoInput = z.object({
  names,
  all,
  strict: z.boolean().default(false),
  once: z.boolean().default(false),
});

type AutoListeners = { onDecision(entry: AuditEntry): void; alert?: Alert };

/** How to answer. `rulesFile` is the user config that has the rules. */
type Policy = { strict: boolean; rulesFile: string };

const OUTSIDE_HINT = 'go to your project, or add -a for all repositories';
const DECISIONS = { allow: 'approved', deny: 'denied', ask: 'left' } as const;

const patterns = z.array(z.string());

/** Runs on the agent's machine, because the rules resolve symbolic links in its worktree. */
export const judgeAction = defineStep({
  name: 'judge',
  input: z.object({
    action: actionSchema.optional(),
    strict: z.boolean(),
    rules: z.object({ allow: patterns, ask: patterns, deny: patterns, defaults: z.boolean() }).partial(),
  }),
  output: z.object({ verdict: z.enum(['allow', 'ask', 'deny']), reason: z.string() }),
  run: async (ctx, agent, { action, ...policy }) =>
    decide(action, {
      ...policy,
      isSandboxed: agent.sandbox !== undefined,
      worktree: agent.worktree_path,
      home: realPathIfExists(ctx.paths.home) ?? ctx.paths.home,
      repository: [
        agent.checkout,
        ...(path.basename(agent.git_dir) === '.git' ? [path.dirname(agent.git_dir)] : []),
      ],
    }),
});

async function decideRequest(
  ctx: Context,
  agent: Agent,
  request: Request,
  { strict, rulesFile }: Policy,
): Promise<Decision> {
  if (request.kind !== 'tool' && request.kind !== 'trust')
    return { verdict: 'ask', reason: 'it needs more than a yes or no' };
  // The rules are read for each request, so that a rule holds from the moment it is saved.
  const config = await readConfig({ ...ctx, paths: { ...ctx.paths, userConfig: rulesFile } }).catch(
    toProblem,
  );
  if ('kind' in config) return { verdict: 'ask', reason: `the rules can't be read: ${config.message}` };
  return judgeAction(ctx, agent, { action: request.action, rules: config.approvals ?? {}, strict });
}

/** Decides on a request, logs the decision and answers. Returns true if the request is left for the user to answer. */
async function handle(
  ctx: Context,
  agent: Agent,
  request: Request,
  policy: Policy,
  onDecision: AutoListeners['onDecision'],
): Promise<boolean> {
  const log = (decision: AuditEntry['decision'], reason: string) => {
    const about = {
      agent: agent.name,
      repository: agent.git_dir,
      request: request.id,
      summary: request.summary,
    };
    onDecision(appendAudit(ctx.paths, { ...about, decision, reason }));
  };
  const { verdict, reason } = await decideRequest(ctx, agent, request, policy);
  // The decision is logged first, so that no answer is given which the log lacks.
  log(DECISIONS[verdict], reason);
  if (verdict === 'ask') return true;
  try {
    await answerRequest(ctx, agent, { id: request.id, answer: verdict === 'allow' ? 'approve' : 'deny' });
    return false;
  } catch (error) {
    // Ctrl+C may come after the answer, while it is being confirmed.
    ctx.signal.throwIfAborted();
    log('failed', toProblem(error).message);
    return true;
  }
}

async function scopeOf(ctx: Context, wanted: string[], everywhere: boolean): Promise<Wanted> {
  if (!meansAll(wanted)) return { ids: (await findAgents(ctx, wanted)).map(({ id }) => id) };
  return everywhere ? {} : { gitDir: (await openProject(ctx, OUTSIDE_HINT)).gitDir };
}

/** Answers each request once, however many readings show it. An agent for which there is no policy is left alone. */
export function createAnswerer(
  ctx: Context,
  policyFor: (agent: Agent) => Policy | undefined,
  onDecision: AutoListeners['onDecision'] = () => {},
) {
  /** By agent id, `left` has the request that was left to the user, and `busy` the answer that is under way. */
  const left = new Map<string, string>();
  const busy = new Map<string, Promise<unknown>>();
  /** A request that one policy left is judged again under another. */
  const keyOf = (request: Request, policy: Policy) => JSON.stringify([request.id, policy]);

  async function take(agent: Agent, request: Request): Promise<void> {
    // Several `auto`s may be running, and only one of them should decide.
    const lock = await tryLock(autoApprovalLock(ctx.paths, agent.id));
    try {
      const isOpen = lock && (await readAgentStatus(ctx, agent)).request?.id === request.id;
      const policy = isOpen && policyFor(agent);
      if (policy && (await handle(ctx, agent, request, policy, onDecision)))
        left.set(agent.id, keyOf(request, policy));
    } finally {
      await lock?.release();
    }
  }

  /** Starts on the requests that are new, and doesn't wait for the answers. */
  function answer(statuses: readonly FeedStatus[]): void {
    for (const { agent, request } of statuses) {
      if (busy.has(agent.id)) continue;
      const policy = request && policyFor(agent);
      if (!policy) left.delete(agent.id);
      if (!policy || left.get(agent.id) === keyOf(request, policy)) continue;
      const taken = take(agent, request).catch((error) => {
        if (!ctx.signal.aborted) ctx.warn(toProblem(error).message);
      });
      busy.set(
        agent.id,
        taken.finally(() => busy.delete(agent.id)),
      );
    }
  }

  return { answer, settled: () => Promise.all(busy.values()) };
}

/** Answers requests until the context's signal aborts. With `once`, it answers only those that are open now. */
export async function runAuto(
  ctx: Context,
  input: z.input<typeof autoInput>,
  listeners: AutoListeners,
): Promise<void> {
  const options = parseInput(autoInput, input);
  const scope = await scopeOf(ctx, options.names, options.all);
  await readConfig(ctx);
  const policy = { strict: options.strict, rulesFile: ctx.paths.userConfig };
  const answerer = createAnswerer(ctx, () => policy, listeners.onDecision);
  if (options.once) {
    answerer.answer(await readAgentStatuses(ctx, readAgents(ctx.paths).filter(selects(scope))));
    await answerer.settled();
  } else {
    const notifier = createCommandNotifier(ctx, listeners.alert);
    let warning: string | undefined;
    await followFleet(ctx, { ...scope, isUrgent: true }, ({ statuses, readAt, problem }) => {
      if (problem && problem.message !== warning) ctx.warn(problem.message);
      warning = problem?.message;
      if (problem) return;
      answerer.answer(statuses);
      notifier.take({ statuses, readAt });
    });
  }
  ctx.signal.throwIfAborted();
}

export async function readDecisions(ctx: Context, input: z.input<typeof autoInput>): Promise<AuditEntry[]> {
  const options = parseInput(autoInput, input);
  const gitDir = options.all ? undefined : (await openProject(ctx, OUTSIDE_HINT)).gitDir;
  const isNamed = (agent: string) => meansAll(options.names) || options.names.includes(agent);
  return readAudit(ctx.paths).filter(
    ({ repository, agent }) => (options.all || repository === gitDir) && isNamed(agent),
  );
}
