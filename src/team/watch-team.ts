/** What the Team panel shows of a lead's workers. */
import { standingLabel } from '../agents/outcome.ts';
import { findAdapter } from '../agents/programs/index.ts';
import type { Action } from '../base/action.ts';
import { toProblem } from '../base/error.ts';
import { repeat } from '../base/poll.ts';
import { head, oneLine } from '../coder/tools/bounds.ts';
import type { Context } from '../fleet/context.ts';
import { workersOf } from '../fleet/start/worker-limits.ts';
import { type AgentStatus, createStatusReader } from '../fleet/status/read-status.ts';
import type { Member, OpenRequest, Status } from '../socket/view.ts';
import type { Agent } from '../state/record.ts';
import { agentsReader } from '../state/store.ts';
import { captureScreens } from '../tmux/panes.ts';
import { followView, isBuiltin, socketOf } from './builtin-worker.ts';
import { lastMeaningfulLine } from './last-screen-line.ts';

export type TeamView = { members: Member[]; requests: OpenRequest[] };

const TICK_MS = 500;
const MAX_LINE = 200;

const brief = (text: string) => head(oneLine(head(text, MAX_LINE * 4)), MAX_LINE);

function toMember(seen: AgentStatus, doing: string | undefined): Member {
  const { agent, status, request, detail } = seen;
  return {
    kind: 'worker',
    id: agent.name,
    name: agent.name,
    program: agent.model,
    task: brief(agent.prompt),
    // The panel has room for one word.
    status: status === 'ready' ? standingLabel(seen) : status,
    step: brief(request?.summary ?? detail ?? doing ?? ''),
  };
}

/** Another program's request comes with no diff, and what was read off its screen may be cut. */
function reasonFor({ name }: Agent, action: Action | undefined): string {
  const missing = action
    ? action.type === 'write' && 'the change itself is not shown'
    : 'this may not be all of it';
  return `it needs permission${missing ? `; ${missing}, so look first: muster attach ${name}` : ''}`;
}

function toRequests(seen: AgentStatus, own: Status | undefined): OpenRequest[] {
  const { agent, request } = seen;
  if (!request) return [];
  const { id, kind, summary, action, serial } = request;
  const asked = { id, worker: agent.name, summary };
  if (socketOf(seen)) {
    // Held back until its diff has come over the socket, so that it is never answered without.
    const told = own?.requests.find((each) => each.id === serial);
    return told ? [{ ...told, ...asked }] : [];
  }
  const isAnswerable =
    findAdapter(agent.program.adapter)?.answer !== undefined && (kind === 'tool' || kind === 'trust');
  const reason = isAnswerable ? reasonFor(agent, action) : `answer it with: muster attach ${agent.name}`;
  return [{ ...asked, reason, categories: [], isAnswerable }];
}

/** Calls `onChange` whenever the team differs from the last call, or at first from none, until the signal aborts. */
export async function watchTeam(
  outer: Context,
  { cwd, conversation }: { cwd: string; conversation: string },
  onChange: (team: TeamView) => void,
): Promise<void> {
  const ctx = { ...outer, cwd };
  const [currentAgents, observe] = [agentsReader(ctx.paths), createStatusReader(ctx)];
  /** By socket. It has no status until the first update arrives. */
  const followed = new Map<string, Status | undefined>();
  let observations: AgentStatus[] = [];
  let screens = new Map<string, string>();
  let shown = JSON.stringify({ members: [], requests: [] });

  const statusOf = (seen: AgentStatus) => followed.get(socketOf(seen) ?? '');
  function doing(seen: AgentStatus): string | undefined {
    if (isBuiltin(seen.agent)) return seen.status === 'running' ? statusOf(seen)?.step : undefined;
    return lastMeaningfulLine(seen.signals?.screen ?? screens.get(seen.pane?.id ?? '') ?? '');
  }

  function publish(): void {
    const team = {
      members: observations.map((seen) => toMember(seen, doing(seen))),
      requests: observations.flatMap((seen) => toRequests(seen, statusOf(seen))),
    };
    const now = JSON.stringify(team);
    if (now === shown || ctx.signal.aborted) return;
    shown = now;
    onChange(team);
  }

  function follow(socket: string): void {
    followed.set(socket, undefined);
    const take = ({ status }: { status: Status }) => {
      if (followed.get(socket) === status) return;
      followed.set(socket, status);
      publish();
    };
    void followView(socket, take, ctx.signal).then(() => followed.delete(socket));
  }

  async function look(): Promise<void> {
    try {
      observations = await observe(workersOf(currentAgents(), conversation));
      const unread = observations.flatMap(({ agent, pane, signals }) =>
        pane && !signals && !isBuiltin(agent) ? pane.id : [],
      );
      if (unread.length > 0) screens = await captureScreens(ctx.env, unread);
    } catch (error) {
      const { message: detail } = toProblem(error);
      observations = observations.map(({ agent }) => ({
        agent,
        status: 'unknown',
        outcome: 'unknown',
        detail,
        pane: undefined,
        devPane: undefined,
      }));
    }
    for (const socket of observations.flatMap((seen) => socketOf(seen) ?? []))
      if (!followed.has(socket)) follow(socket);
    publish();
  }

  await repeat(look, TICK_MS, ctx.signal);
}
