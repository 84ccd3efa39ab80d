import * as z from 'zod';
import type { Answer } from '../../agents/adapter.ts';
import { findAdapter } from '../../agents/programs/index.ts';
import { MusterError, toError } from '../../base/error.ts';
import { poll } from '../../base/poll.ts';
import type { Agent } from '../../state/record.ts';
import { findAgent } from '../agent/find.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { defineStep } from '../remote-steps.ts';
import { type RequestJson, requestJsonSchema, toRequestJson } from '../status/agent-json.ts';
import { readAgentStatus } from '../status/read-status.ts';
import { openChannel, withInput } from './input-channel.ts';

export const answerInput = z.object({
  name: z.string(),
  answer: z.enum(['approve', 'deny']),
  /** The id of the request that the caller has seen. */
  request: z.string().optional(),
});

type Answered = { name: string; answer: Answer; request: RequestJson };

const CLOSE_TIMEOUT_MS = 10_000;

/** Answers the request `id` and no other. The answer is sent only once, even if the dialog seems to stay open. */
function answerRequestHere(
  ctx: Context,
  agent: Agent,
  { id, answer }: { id: string; answer: Answer },
): Promise<RequestJson> {
  const { name } = agent;
  return withInput(ctx, agent, async () => {
    const seen = await readAgentStatus(ctx, agent);
    const { request } = seen;
    if (request?.id !== id) {
      const now = request ? `It now asks: ${request.summary.slice(0, 200)}` : `It is ${seen.status}.`;
      throw new MusterError(
        'failed',
        `That request of ${name}'s is no longer open, so nothing was answered. ${now}`,
      );
    }
    const give = findAdapter(agent.program.adapter)?.answer;
    if (!give || (request.kind !== 'tool' && request.kind !== 'trust')) {
      throw new MusterError(
        'failed',
        `${name} needs more than a yes or no. It asks: ${request.summary.slice(0, 200)}`,
        {
          hint: `answer it yourself: muster attach ${name}`,
        },
      );
    }
    await give(openChannel(ctx, seen), request, answer);
    const isClosed = async () => (await readAgentStatus(ctx, agent)).request?.id !== id;
    if (!(await poll(isClosed, { timeoutMs: CLOSE_TIMEOUT_MS, signal: ctx.signal }))) {
      throw new MusterError('timeout', `${name} was given the answer, but still shows the request.`, {
        hint: `look: muster attach ${name}`,
      });
    }
    return toRequestJson(request);
  });
}

export const answerRequest = defineStep({
  name: 'answer',
  input: z.object({ id: z.string(), answer: z.enum(['approve', 'deny']) }),
  output: requestJsonSchema,
  uncertainty: ({ name }) => `${name} got the answer`,
  run: answerRequestHere,
});

async function openRequestId(ctx: Context, agent: Agent): Promise<string> {
  const { request, silence, status } = await readAgentStatus(ctx, agent);
  if (silence) throw toError(silence);
  if (request) return request.id;
  throw new MusterError('failed', `${agent.name} is not asking anything: it is ${status}.`, {
    hint: 'see who is: muster ls',
  });
}

export async function answerAgent(ctx: Context, input: z.input<typeof answerInput>): Promise<Answered> {
  const { name, answer, request } = parseInput(answerInput, input);
  const agent = await findAgent(ctx, name);
  const id = request ?? (await openRequestId(ctx, agent));
  return { name: agent.name, answer, request: await answerRequest(ctx, agent, { id, answer }) };
}
