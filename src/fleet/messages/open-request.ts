/** What `approve`, `deny` and `answer` share: finding an agent's open request, and answering that one and no other. */
import type { Channel } from '../../agents/adapter.ts';
import type { Dialog } from '../../agents/dialog.ts';
import type { Request } from '../../agents/status.ts';
import { MusterError, toError } from '../../base/error.ts';
import { poll } from '../../base/poll.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { type RequestJson, toRequestJson } from '../status/agent-json.ts';
import { readAgentStatus } from '../status/read-status.ts';
import { howToAnswer, openChannel, withInput } from './input-channel.ts';

const CLOSE_TIMEOUT_MS = 10_000;

export async function openRequest(ctx: Context, agent: Agent): Promise<Request> {
  const { request, silence, status } = await readAgentStatus(ctx, agent);
  if (silence) throw toError(silence);
  if (request) return request;
  throw new MusterError('failed', `${agent.name} is not asking anything: it is ${status}.`, {
    hint: 'see who is: muster ls',
  });
}

/** The error for an answer of the wrong kind. `why` follows the agent's name. */
export const cannotAnswer = ({ name }: Agent, dialog: Dialog, why: string) =>
  new MusterError('failed', `${name} ${why}. It asks: ${dialog.summary.slice(0, 200)}`, {
    hint: `answer it: ${howToAnswer(name, dialog)}`,
  });

/**
 * Has `give` answer the request `id`, and waits until it has closed. The answer is sent only once, even if the dialog
 * seems to stay open. `next` is the request that has taken its place, if one has.
 */
export function withRequest(
  ctx: Context,
  agent: Agent,
  id: string,
  give: (request: Request, channel: () => Channel) => Promise<void>,
): Promise<{ request: RequestJson; next: RequestJson | null }> {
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
    await give(request, () => openChannel(ctx, seen));
    const afterwards = async () => {
      const now = await readAgentStatus(ctx, agent);
      return now.request?.id !== id && now;
    };
    const after = await poll(afterwards, { timeoutMs: CLOSE_TIMEOUT_MS, signal: ctx.signal });
    if (!after) {
      throw new MusterError('timeout', `${name} was given the answer, but still shows the request.`, {
        hint: `look: muster attach ${name}`,
      });
    }
    return { request: toRequestJson(request), next: after.request ? toRequestJson(after.request) : null };
  });
}
