/** `muster approve` and `muster deny` answer requests that take a yes or a no. */
import * as z from 'zod';
import type { Answer } from '../../agents/adapter.ts';
import { isYesOrNo } from '../../agents/dialog.ts';
import { findAdapter } from '../../agents/programs/index.ts';
import { type Problem, toProblem } from '../../base/error.ts';
import { poll } from '../../base/poll.ts';
import { listed } from '../../base/text/words.ts';
import type { Agent } from '../../state/record.ts';
import { findAgent, meansAll, selectAgents } from '../agent/find.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { defineStep } from '../remote-steps.ts';
import { type RequestJson, requestJsonSchema } from '../status/agent-json.ts';
import { type AgentStatus, readAgentStatuses } from '../status/read-status.ts';
import { cannotAnswer, openRequest, withRequest } from './open-request.ts';

const answerSchema = z.enum(['approve', 'deny']);

export const answerInput = z.object({
  name: z.string(),
  answer: answerSchema,
  /** The id of the request that the caller has seen. */
  request: z.string().optional(),
});

const answersInput = z.object({ names: z.array(z.string()).min(1), answer: answerSchema });

/** Of several agents, one that has a `problem` was not answered. */
export type Answered = { name: string; answer: Answer; request: RequestJson | null; problem?: Problem };

/** How long `approveTrust` waits for programs that are still starting. */
const START_TIMEOUT_MS = 60_000;

export const answerRequest = defineStep({
  name: 'answer',
  input: z.object({ id: z.string(), answer: answerSchema }),
  output: requestJsonSchema,
  uncertainty: ({ name }) => `${name} got the answer`,
  async run(ctx, agent, { id, answer }) {
    const { request } = await withRequest(ctx, agent, id, (open, channel) => {
      const give = findAdapter(agent.program.adapter)?.answer;
      if (!give || !isYesOrNo(open)) throw cannotAnswer(agent, open, 'needs more than a yes or no');
      return give(channel(), open, answer);
    });
    return request;
  },
});

async function answerOne(ctx: Context, agent: Agent, answer: Answer, seen: string | undefined) {
  const id = seen ?? (await openRequest(ctx, agent)).id;
  return { name: agent.name, answer, request: await answerRequest(ctx, agent, { id, answer }) };
}

const unanswered = ({ name }: Agent, answer: Answer, problem: Problem): Answered => ({
  name,
  answer,
  request: null,
  problem,
});

/** One agent's failure doesn't keep the others from their answers. */
const tryToAnswer = (ctx: Context, { agent, request }: AgentStatus, answer: Answer): Promise<Answered> =>
  answerOne(ctx, agent, answer, request?.id).catch((error) => {
    ctx.signal.throwIfAborted();
    return unanswered(agent, answer, toProblem(error));
  });

export async function answerAgent(ctx: Context, input: z.input<typeof answerInput>) {
  const { name, answer, request } = parseInput(answerInput, input);
  return answerOne(ctx, await findAgent(ctx, name), answer, request);
}

/** Answers the request that each agent has open now. `all` means those that wait for a yes or a no. */
export async function answerAgents(ctx: Context, input: z.input<typeof answersInput>): Promise<Answered[]> {
  const { names, answer } = parseInput(answersInput, input);
  const statuses = await readAgentStatuses(ctx, await selectAgents(ctx, names));
  const meant = statuses.filter(
    ({ request, silence }) => !meansAll(names) || silence || (request && isYesOrNo(request)),
  );
  return Promise.all(meant.map((seen) => tryToAnswer(ctx, seen, answer)));
}

/** Whether the program has yet to show if it asks for trust: it has begun no turn, and doesn't wait for one. */
function isLoading({ agent, status, activity }: AgentStatus): boolean {
  if (!findAdapter(agent.program.adapter)?.read) return false;
  if (status === 'starting' || status === 'unknown') return true;
  return status === 'running' && !agent.host && (activity === undefined || activity.turns === 0);
}

/**
 * Approves each agent's request to trust its own worktree, and no other request. It waits for programs that are still
 * starting, so that it can follow `prompt` at once.
 */
export async function approveTrust(ctx: Context, { names }: { names: string[] }): Promise<Answered[]> {
  let pending = await selectAgents(ctx, names);
  const answers: Promise<Answered>[] = [];
  async function answerThoseThatAsk(): Promise<boolean> {
    const statuses = await readAgentStatuses(ctx, pending);
    for (const seen of statuses) {
      // A host that answered a second question might have another request open, which must not be approved.
      if (seen.silence) answers.push(Promise.resolve(unanswered(seen.agent, 'approve', seen.silence)));
      else if (seen.request?.action?.type === 'trust') answers.push(tryToAnswer(ctx, seen, 'approve'));
      else if (seen.request?.kind === 'trust')
        ctx.warn(
          `${seen.agent.name} asks for trust in a folder that may not be its own, so that is left to you.`,
        );
    }
    pending = statuses.filter((seen) => !seen.silence && isLoading(seen)).map(({ agent }) => agent);
    if (pending.length > 0)
      ctx.progress(
        `Waiting for ${listed(
          pending.map(({ name }) => name),
          4,
        )} to start`,
      );
    return pending.length === 0;
  }
  await poll(answerThoseThatAsk, { timeoutMs: START_TIMEOUT_MS, everyMs: 500, signal: ctx.signal }).finally(
    () => Promise.allSettled(answers),
  );
  if (pending.length > 0)
    ctx.warn(`Still starting, and may yet ask for trust: ${listed(pending.map(({ name }) => name))}.`);
  return Promise.all(answers);
}
