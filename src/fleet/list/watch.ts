import { watch } from 'chokidar';
import type * as z from 'zod';
import { type Problem, toProblem } from '../../base/error.ts';
import { makePrivateDir } from '../../base/files.ts';
import { agentsReader } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { openProject } from '../project.ts';
import { type AgentJson, toAgentJson } from '../status/agent-json.ts';
import { createNotifier, type Notice } from '../status/notify.ts';
import { type AgentStatus, createStatusReader } from '../status/read-status.ts';
import { listInput, OUTSIDE_HINT } from './list.ts';
import { createMeasureScheduler } from './measure-scheduler.ts';

/** If there is a `problem`, `agents` is the last list that could be read. */
export type FleetUpdate = { agents: AgentJson[]; problem?: Problem | undefined };

type WatchListeners = { onUpdate(update: FleetUpdate): void; onNotice(notice: Notice): void };

/** The pause between two readings. With either, a change of status shows within a second. */
const TICK_MS = { busy: 500, idle: 850 };

/** Calls `onUpdate` after every reading of the agents, until the context's signal aborts. */
export async function watchFleet(
  ctx: Context,
  input: z.input<typeof listInput>,
  { onUpdate, onNotice }: WatchListeners,
): Promise<void> {
  const { all, usage } = parseInput(listInput, input);
  const project = all ? undefined : await openProject(ctx, OUTSIDE_HINT);
  let statuses: AgentStatus[] = [];
  let problem: Problem | undefined;
  const scheduler = createMeasureScheduler(ctx, { usage, checkout: project?.checkout }, publish);
  const readStatuses = createStatusReader(ctx);
  const notify = createNotifier(ctx, onNotice);
  function publish() {
    if (ctx.signal.aborted) return;
    onUpdate({ agents: statuses.map((seen) => toAgentJson(seen, scheduler.read(seen.agent))), problem });
  }

  const currentAgents = agentsReader(ctx.paths);
  let isStale = false;
  let wake = () => {};
  const hurry = () => {
    isStale = true;
    wake();
  };
  makePrivateDir(ctx.paths.data);
  // The folder is watched because `state.json` is replaced by a rename. If watching fails, polling still sees
  // changes.
  const watcher = watch(ctx.paths.data, {
    depth: 0,
    ignoreInitial: true,
    ignored: (file) => file !== ctx.paths.data && file !== ctx.paths.state,
  });
  watcher.on('all', hurry).on('error', () => {});
  ctx.signal.addEventListener('abort', hurry);

  try {
    while (!ctx.signal.aborted) {
      isStale = false;
      try {
        statuses = await readStatuses(
          currentAgents().filter((agent) => all || agent.git_dir === project?.gitDir),
        );
        scheduler.schedule(statuses);
        notify(statuses);
        problem = undefined;
      } catch (error) {
        problem = toProblem(error);
      }
      publish();
      if (isStale) continue;
      const isBusy = statuses.some(({ status }) => status === 'running' || status === 'starting');
      // The pause starts when a reading ends, so that readings never overlap or pile up.
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, isBusy ? TICK_MS.busy : TICK_MS.idle);
        wake = () => resolve(clearTimeout(timer));
      });
    }
  } finally {
    await watcher.close();
  }
}
