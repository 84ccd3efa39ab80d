/** Gives new agents names, sessions, branches, folders and ports that nothing else has. */

import fs from 'node:fs';
import path from 'node:path';
import { numbered, unusedName } from '../../agents/names.ts';
import type { Place } from '../../base/env.ts';
import type { Config } from '../../config/load.ts';
import { branchRef, listRefs } from '../../git/refs.ts';
import { portPicker } from '../../ports/allocate.ts';
import { lastBatchInHistories } from '../../state/last-batch.ts';
import type { Paths } from '../../state/paths.ts';
import { type Agent, portsOf } from '../../state/record.ts';
import { type State, updateState } from '../../state/store.ts';
import { listPanes } from '../../tmux/panes.ts';
import type { Context } from '../context.ts';
import { sessionName } from './name-templates.ts';

type Ports = Pick<Agent, 'port' | 'ports'>;

/**
 * Returns a function that picks one agent's ports as `config` calls for. Ports that it `held` before are kept if
 * free.
 */
export async function portAssigner(config: Config, others: readonly Agent[]) {
  if (!config.devCommand && !config.ports?.length)
    return async (): Promise<Ports> => ({ port: undefined, ports: undefined });
  const pick = await portPicker(config.portRange, others.flatMap(portsOf));
  return async (held: Ports = {}): Promise<Ports> => {
    const own = [held.port, ...(config.ports ?? []).map((name) => held.ports?.[name])];
    const setAside = new Set<number>();
    /** Picks a port. One that replaces a lost port must not be another that the agent held, so those are set aside. */
    async function take(preferred: number | undefined): Promise<number> {
      if (preferred !== undefined && setAside.has(preferred)) return preferred;
      let port = await pick(preferred);
      for (; port !== preferred && own.includes(port); port = await pick()) setAside.add(port);
      return port;
    }
    const port = config.devCommand ? await take(held.port) : undefined;
    const ports: Record<string, number> = {};
    for (const name of config.ports ?? []) ports[name] = await take(held.ports?.[name]);
    return { port, ports: config.ports?.length ? ports : undefined };
  };
}

type Allocator = ReturnType<typeof allocatorOf>;

/** A name that the allocator gives out counts as taken only once a record that uses it is passed to `add`. */
function allocatorOf(
  paths: Paths,
  state: State,
  gitDir: string,
  refs: Map<string, string>,
  sessionNames: string[],
) {
  const names = new Set<string>();
  const namesHere = new Set<string>();
  const branches = new Set<string>();
  const folders = new Set<string>();
  const sessions = new Set(sessionNames);
  // git can't have a branch `fix` beside `fix/login`.
  const takenRefs = new Set(
    [...refs.keys()].flatMap((ref) => ref.split('/').map((_, n, parts) => parts.slice(0, n + 1).join('/'))),
  );
  function add(agent: Agent): Agent {
    state.agents[agent.session] = agent;
    names.add(agent.name);
    sessions.add(agent.session);
    folders.add(agent.worktree_path);
    if (agent.git_dir === gitDir) {
      namesHere.add(agent.name);
      branches.add(agent.branch_name);
    }
    return agent;
  }
  const everyone = Object.values(state.agents).map(add);

  return {
    add,
    refs,
    everyone,
    portAssigner: (config: Config) => portAssigner(config, everyone),
    hasName: (name: string) => namesHere.has(name),
    hasSession: (session: string) => session in state.agents,
    /**
     * A name that muster picks is unused in every repository. One that the user picks need only be unused in this
     * one.
     */
    name: (wanted: string | undefined) =>
      wanted ? numbered(wanted, (name) => namesHere.has(name)) : unusedName(names),
    session: (commit: string, name: string, wanted?: string) =>
      wanted && !sessions.has(wanted) ? wanted : sessionName(gitDir, commit, name, sessions),
    branch: (wanted: string) =>
      numbered(wanted, (branch) => takenRefs.has(branchRef(branch)) || branches.has(branch)),
    folder: (root: string, wanted: string) =>
      numbered(
        path.join(root, wanted.replaceAll('/', '-')),
        (folder) => folders.has(folder) || fs.existsSync(folder),
      ),
    batch(): string {
      // A new state, or one that an earlier release rebuilt, doesn't count the batches that only a history names.
      if (!state.counts_history) state.batches = Math.max(state.batches ?? 0, lastBatchInHistories(paths));
      state.counts_history = true;
      state.batches = (state.batches ?? 0) + 1;
      return `b${state.batches}`;
    },
  };
}

/** Lets `enrol` add agents of one repository to the state, under its lock. */
export async function withAllocator<T>(
  ctx: Context,
  repository: Place & { gitDir: string },
  enrol: (allocator: Allocator) => Promise<T>,
): Promise<T> {
  const [refs, panes] = await Promise.all([listRefs(repository, 'refs/heads'), listPanes(ctx.env)]);
  const sessions = panes.map((pane) => pane.session);
  return updateState(ctx.paths, (state) =>
    enrol(allocatorOf(ctx.paths, state, repository.gitDir, refs, sessions)),
  );
}
