/** Watches a lead's workers for the Team panel: their status, their current step and their open requests. */
import { statusLabel } from '../agents/outcome.ts';
import { findAdapter } from '../agents/programs/index.ts';
import type { Action } from '../base/action.ts';
import { latestOnly } from '../base/poll.ts';
import { head, oneLine } from '../coder/tools/bounds.ts';
import type { Context } from '../fleet/context.ts';
import { followFleet } from '../fleet/feed/follow.ts';
import { type FeedStatus, type FleetUpdate, unknownStatus } from '../fleet/feed/update.ts';
import { type RequestedChange, readRequestedChange } from '../fleet/messages/requested-change.ts';
import type { Member, OpenRequest, Status } from '../socket/view.ts';
import type { Agent } from '../state/record.ts';
import { screenReader } from '../tmux/panes.ts';
import { followView, isBuiltin } from './builtin-worker.ts';
import { lastMeaningfulLine } from './last-screen-line.ts';

export type TeamView = { members: Member[]; requests: OpenRequest[] };

const MAX_LINE = 200;

const brief = (text: string) => head(oneLine(head(text, MAX_LINE * 4)), MAX_LINE);

function toMember(worker: FeedStatus, doing: string | undefined): Member {
  const { agent, status, request, detail } = worker;
  return {
    kind: 'worker',
    id: agent.name,
    name: agent.name,
    program: agent.model,
    task: brief(agent.prompt),
    // The panel has room for one word, so an idle worker is shown by how its turn ended.
    status: status === 'ready' ? statusLabel(worker) : status,
    step: brief(request?.summary ?? detail ?? doing ?? ''),
  };
}

/**
 * The reason shown for a request of a program other than `builtin`. It warns of what may be missing, because
 * a write's change can't always be found, and text that was read off a screen may be cut.
 */
function reasonFor({ name }: Agent, action: Action | undefined, change: RequestedChange | undefined): string {
  if (change && 'patch' in change) return ['it needs permission', change.note].filter(Boolean).join('; ');
  const missing = action
    ? action.type === 'write' && 'the change itself is not shown'
    : 'this may not be all of it';
  return `it needs permission${missing ? `; ${missing}, so look first: muster attach ${name}` : ''}`;
}

function toRequests(
  worker: FeedStatus,
  own: Status | undefined,
  change: RequestedChange | undefined,
): OpenRequest[] {
  const { agent, request } = worker;
  if (!request) return [];
  const { id, kind, summary, action, serial } = request;
  const asked = { id, worker: agent.name, summary, folder: agent.worktree_path };
  if (worker.socket) {
    // The request is held back until its diff has come over the socket, so that the user never answers
    // without seeing it.
    const told = own?.requests.find((each) => each.id === serial);
    return told ? [{ ...told, ...asked }] : [];
  }
  const isAnswerable =
    findAdapter(agent.program.adapter)?.answer !== undefined && (kind === 'tool' || kind === 'trust');
  const reason = isAnswerable
    ? reasonFor(agent, action, change)
    : `answer it with: muster attach ${agent.name}`;
  const shown = change && 'patch' in change ? { patch: change.patch } : change;
  return [{ ...asked, ...shown, reason, categories: [], isAnswerable }];
}

/**
 * Calls `onChange` whenever the team changes, until the signal aborts. The team is taken to be empty at
 * first.
 */
export async function watchTeam(
  outer: Context,
  { cwd, conversation }: { cwd: string; conversation: string },
  onChange: (team: TeamView) => void,
): Promise<void> {
  const ctx = { ...outer, cwd };
  const readScreens = screenReader(ctx.env);
  /**
   * The latest status from each built-in worker's socket, which is undefined until the first update arrives.
   */
  const followed = new Map<string, Status | undefined>();
  let workers: FeedStatus[] = [];
  let screens = new Map<string, string>();
  /** By worker, the change that its open request would make. It is read once for each request. */
  let changes = new Map<string, RequestedChange | undefined>();
  let shown = JSON.stringify({ members: [], requests: [] });

  const requestKey = ({ agent, request }: FeedStatus) => `${agent.id} ${request?.id}`;
  const statusOf = (worker: FeedStatus) => followed.get(worker.socket ?? '');
  function doing(worker: FeedStatus): string | undefined {
    if (isBuiltin(worker.agent)) return worker.status === 'running' ? statusOf(worker)?.step : undefined;
    return lastMeaningfulLine(screens.get(worker.pane?.id ?? '') ?? '');
  }

  function publish(): void {
    const team = {
      members: workers.map((worker) => toMember(worker, doing(worker))),
      requests: workers.flatMap((worker) =>
        toRequests(worker, statusOf(worker), changes.get(requestKey(worker))),
      ),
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

  async function changeOf(worker: FeedStatus): Promise<RequestedChange | undefined> {
    const { agent, request, socket } = worker;
    if (socket || request?.kind !== 'tool') return undefined;
    // The summary of any other action tells it whole.
    if (request.action && request.action.type !== 'write') return undefined;
    if (changes.has(requestKey(worker))) return changes.get(requestKey(worker));
    return readRequestedChange(ctx, agent, { id: request.id }).catch(() => undefined);
  }

  async function refresh({ statuses, problem }: FleetUpdate): Promise<void> {
    const panes = statuses.flatMap(({ agent, pane }) =>
      pane && !agent.host && !isBuiltin(agent) ? pane : [],
    );
    // A step is only a hint, so a screen that can't be read leaves the last one in place.
    if (!problem) screens = await readScreens(panes).catch(() => screens);
    const found = statuses.map(async (worker) => [requestKey(worker), await changeOf(worker)] as const);
    changes = new Map(await Promise.all(found));
    workers = problem
      ? statuses.map(({ agent }) => ({ ...unknownStatus(agent), detail: problem.message }))
      : statuses;
    for (const { socket } of workers) if (socket && !followed.has(socket)) follow(socket);
    publish();
  }

  await followFleet(ctx, { lead: conversation }, latestOnly(refresh));
}
