import * as z from 'zod';
import type { Outcome } from '../../agents/outcome.ts';
import { STATUSES, type Status } from '../../agents/status.ts';
import type { Problem } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import type { Agent } from '../../state/record.ts';
import { selectAgents } from '../agent/find.ts';
import type { Context } from '../context.ts';
import { names, parseInput } from '../input.ts';
import { createCommandNotifier } from '../notices/notifier.ts';
import { type RequestJson, toRequestJson } from '../status/agent-json.ts';
import { hasSignals } from '../status/read-status.ts';
import { followUntil } from './until.ts';
import type { FeedStatus, FleetUpdate } from './update.ts';

export const waitInput = z.object({
  names,
  any: z.boolean().default(false),
  until: z.array(z.enum(STATUSES)).min(1).default(['ready', 'exited']),
  timeoutMs: z.number().min(0).optional(),
});

type WaitOptions = Omit<z.input<typeof waitInput>, 'names'>;

export type Waited = {
  name: string;
  /** Null if the agent has been killed. */
  status: Status | null;
  outcome: Outcome | null;
  reached: boolean;
  exitCode: number | null;
  detail: string | null;
  request: RequestJson | null;
};

export type WaitResult = { agents: Waited[]; problem?: Problem | undefined };

/** How long an agent must stay ready. A program can seem idle for a moment between one queued message and the next. */
const READY_HOLD_MS = 750;

/** Says whether the agent can't reach a wanted status until someone steps in. */
const isStuck = ({ status, reached, detail }: Waited) =>
  !reached &&
  (status === null ||
    (status === 'queued' && detail !== null) ||
    status === 'stopped' ||
    status === 'exited');

const describe = ({ name, status, request, detail }: Waited) =>
  `${name} (${request ? `asks: ${request.summary.slice(0, 60)}` : ((status === 'queued' || status === 'unknown') && detail) || (status ?? 'killed')})`;

export async function waitFor(
  ctx: Context,
  agents: readonly Agent[],
  options: WaitOptions,
): Promise<WaitResult> {
  const { any, until, timeoutMs = Number.POSITIVE_INFINITY } = parseInput(waitInput, options);
  const unreadable = agents.filter((agent) => !hasSignals(agent)).map(({ name }) => name);
  if (unreadable.length > 0 && until.some((status) => status === 'ready' || status === 'waiting')) {
    ctx.progress(
      `Only an exit shows that ${listed(unreadable, 3)} finished: muster can't read that program's status`,
    );
  }
  const notifier = createCommandNotifier(ctx);
  const readySince = new Map<string, number>();
  let latest: Waited[] = [];
  let shown = '';

  function judge(agent: Agent, seen: FeedStatus | undefined, readAt: number): Waited {
    if (seen?.status !== 'ready') readySince.delete(agent.id);
    // Time that the pane was already quiet counts as time ready. tmux's stamp of activity is up to a second early.
    else if (!readySince.has(agent.id))
      readySince.set(agent.id, Math.min(Date.now(), (seen.pane?.activeAt ?? 0) + 1000));
    const isSteady = readAt - (readySince.get(agent.id) ?? 0) >= READY_HOLD_MS;
    return {
      name: agent.name,
      status: seen?.status ?? null,
      outcome: seen?.outcome ?? null,
      reached: seen !== undefined && until.includes(seen.status) && isSteady,
      exitCode: seen?.exitCode ?? null,
      detail: seen?.detail ?? null,
      request: seen?.request ? toRequestJson(seen.request) : null,
    };
  }

  function isOver({ statuses, readAt }: FleetUpdate): boolean {
    notifier.take({ statuses, readAt });
    const byId = new Map(statuses.map((seen) => [seen.agent.id, seen]));
    latest = agents.map((agent) => judge(agent, byId.get(agent.id), readAt));
    const pending = latest.filter((each) => !each.reached && !isStuck(each));
    if (pending.length === 0 || (any && latest.some(({ reached }) => reached))) return true;
    const line = `Waiting for ${listed(
      pending.map((each) =>
        each.request || (each.status === 'unknown' && each.detail) ? describe(each) : each.name,
      ),
      4,
    )}`;
    if (line !== shown) ctx.progress(line);
    shown = line;
    return false;
  }

  const ended = await followUntil(
    ctx,
    { ids: agents.map(({ id }) => id), isUrgent: true },
    timeoutMs,
    isOver,
  );
  await notifier.finish();
  const missed = latest.filter(({ reached }) => !reached);
  if (missed.length === 0 || (any && missed.length < latest.length)) return { agents: latest };
  const who = listed(missed.map(describe));
  const problem: Problem = ended
    ? {
        kind: 'failed',
        message: `${who} can't become ${until.join(' or ')}.`,
        hint: 'muster resume starts a stopped or exited agent',
      }
    : { kind: 'timeout', message: `Timed out waiting for ${who}.` };
  return { agents: latest, problem };
}

export async function waitForAgents(ctx: Context, input: z.input<typeof waitInput>): Promise<WaitResult> {
  const { names, ...options } = parseInput(waitInput, input);
  return waitFor(ctx, await selectAgents(ctx, names), options);
}
