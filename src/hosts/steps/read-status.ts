/** Reads the statuses of remote agents, with one request to each machine. */

import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { OUTCOMES } from '../../agents/outcome.ts';
import { STATUSES } from '../../agents/status.ts';
import { actionSchema } from '../../base/action.ts';
import { toProblem } from '../../base/error.ts';
import { groupBy } from '../../base/group.ts';
import { isLocked } from '../../base/lock.ts';
import type { Context } from '../../fleet/context.ts';
import { dialogSchema } from '../../fleet/status/agent-json.ts';
import {
  type AgentStatus,
  readAgentStatuses,
  type StatusReaderOptions,
} from '../../fleet/status/read-status.ts';
import { agentLock } from '../../state/locks.ts';
import { type Agent, portsOf } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { machineOf } from '../machines/find-machine.ts';
import { isGone, type Machine, NoAnswerError } from '../machines/machine.ts';
import { tooSlow, withReadDeadline } from '../transport/deadline.ts';
import { askReadOnly } from '../transport/relay.ts';
import type { Step } from '../transport/stream.ts';
import { NO_WORKTREE } from './agent-step.ts';
import { describeLast } from './snapshots.ts';

/** How long a reader that isn't patient waits for a host that answered last time. */
const GRACE_MS = 300;
/** An answer older than this is no longer shown as the present. */
const FRESH_MS = 5000;
const RETRY_MS = 3000;
/** A host's clock is corrected in steps of this size, so that times don't waver with the network's delay. */
const SKEW_STEP_MS = 5000;

const paneSchema = z.object({ session: z.string(), dead: z.boolean(), activeAt: z.number() });

const reportedSchema = z.object({
  id: z.string(),
  ports: z.array(z.int().min(1).max(65_535)),
  status: z.enum(STATUSES),
  outcome: z.enum(OUTCOMES),
  exitCode: z.int().optional(),
  detail: z.string().optional(),
  failed: z.boolean().optional(),
  since: z.number().optional(),
  startedAt: z.number().optional(),
  request: dialogSchema.extend({ action: actionSchema.optional(), since: z.number() }).optional(),
  pane: paneSchema.optional(),
  devPane: paneSchema.optional(),
});

const reportSchema = z.object({ now: z.number(), seen: z.array(reportedSchema) });

/** Gives the statuses of the agents with these ids, and the host's time. */
export const OBSERVE: Step<string[], z.infer<typeof reportSchema>> = {
  name: 'observe',
  input: z.array(z.string()),
  output: reportSchema,
  async run(ctx, ids) {
    const agents = readAgents(ctx.paths).filter(({ id, phase }) => phase === 'live' && ids.includes(id));
    const seen = (await readAgentStatuses(ctx, agents)).map((each) =>
      reportedSchema.parse({ ...each, id: each.agent.id, ports: portsOf(each.agent) }),
    );
    return { now: Date.now(), seen };
  },
};

/** `portsThere` are the agent's ports on its host, in the order of `portsOf`. */
export type RemoteStatus = AgentStatus & { portsThere?: number[] };

const isBeingCreated = (ctx: Context, { id, phase }: Agent) =>
  (phase === 'starting' || phase === 'restoring') && isLocked(agentLock(ctx.paths, id));

/** The status of an agent that its host didn't report on. */
function unreportedStatus(ctx: Context, agent: Agent, error: unknown): RemoteStatus {
  const blank = { agent, pane: undefined, devPane: undefined, outcome: 'unknown' as const };
  if (isBeingCreated(ctx, agent)) return { ...blank, status: 'starting', outcome: 'working' };
  if (!isGone(error)) return { ...blank, status: 'unknown', silence: toProblem(error) };
  const kept = machineOf(ctx, agent).hasVolume ? 'its work is on its volume' : describeLast(ctx, agent);
  return { ...blank, status: 'stopped', detail: `${error.noAnswer.reason}; ${kept}` };
}

type Answer = {
  askedAt: number;
  at: number;
  ids: string[];
  output?: z.infer<typeof reportSchema>;
  error?: unknown;
};

function toStatus(
  ctx: Context,
  agent: Agent,
  { host }: Machine,
  { at, output, error }: Answer,
): RemoteStatus {
  const found = output?.seen.find(({ id }) => id === agent.id);
  if (!output || !found || (found.status === 'stopped' && isBeingCreated(ctx, agent)))
    return unreportedStatus(ctx, agent, error ?? new NoAnswerError(host, NO_WORKTREE));
  const skew = Math.round((at - output.now) / SKEW_STEP_MS) * SKEW_STEP_MS;
  // The pane's ids are blanked, so that nothing takes it for a pane on this machine.
  const toPane = (pane: z.infer<typeof paneSchema> | undefined) =>
    pane && {
      ...pane,
      activeAt: pane.activeAt + skew,
      id: '',
      tag: '',
      sessionId: '',
      pid: 0,
      tty: '',
      title: '',
    };
  const { id: _, ports, since, startedAt, request, pane, devPane, ...rest } = found;
  return {
    ...rest,
    agent,
    portsThere: ports,
    since: since && since + skew,
    startedAt: startedAt && startedAt + skew,
    request: request && { ...request, since: request.since + skew },
    pane: toPane(pane),
    devPane: toPane(devPane),
  };
}

/** A patient reader waits for each host. Any other gives a host's last answer while the next is on its way. */
export function createRemoteStatusReader(
  ctx: Context,
  { isPatient }: StatusReaderOptions,
): (agents: readonly Agent[]) => Promise<RemoteStatus[]> {
  type Watch = { asking?: Promise<void> | undefined; last?: Answer };
  let watches = new Map<string, Watch>();

  async function readMachine(
    machine: Machine,
    agents: [Agent, ...Agent[]],
    watch: Watch,
  ): Promise<RemoteStatus[]> {
    const ids = agents.map(({ id }) => id);
    const isResting = !isPatient && watch.last?.error !== undefined && Date.now() - watch.last.at < RETRY_MS;
    if (!watch.asking && !isResting) {
      const isFailing = watch.last?.error !== undefined;
      const askedAt = Date.now();
      watch.asking = withReadDeadline(ctx, machine, (limited) =>
        askReadOnly(limited, agents[0], OBSERVE, ids),
      )
        .then(
          (output) => ({ output }),
          (error) => ({ error }),
        )
        .then(
          (outcome) =>
            void Object.assign(watch, {
              asking: undefined,
              last: { askedAt, at: Date.now(), ids, ...outcome },
            }),
        );
      if (isPatient) await watch.asking;
      else if (!isFailing) await Promise.race([watch.asking, sleep(GRACE_MS, undefined, { ref: false })]);
    }
    const { last } = watch;
    const isCurrent = last && (last.error !== undefined || Date.now() - last.at < FRESH_MS);
    return agents.map((agent) =>
      isCurrent && last.ids.includes(agent.id)
        ? { ...toStatus(ctx, agent, machine, last), askedAt: last.askedAt }
        : unreportedStatus(ctx, agent, tooSlow(machine, 'still waiting for it')),
    );
  }

  return async (agents) => {
    const earlier = watches;
    watches = new Map();
    const readings = groupBy(agents, (agent) => machineOf(ctx, agent).key).map((group) => {
      const machine = machineOf(ctx, group[0]);
      const watch = earlier.get(machine.key) ?? {};
      watches.set(machine.key, watch);
      return readMachine(machine, group, watch);
    });
    const seen = (await Promise.all(readings)).flat();
    ctx.signal.throwIfAborted();
    return seen;
  };
}
