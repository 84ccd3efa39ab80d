/** Keeps the page's list of conversations current: every open one, and the stored ones inside the roots. */
import path from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { listIfExists, lstatIfExists } from '../../base/files.ts';
import { repeat } from '../../base/poll.ts';
import { readConversation, titleOf } from '../../coder/conversations/store.ts';
import { hasFailed } from '../../coder/endings.ts';
import { sandboxedConversations } from '../../fleet/sandbox/builtin.ts';
import { listServed } from '../../socket/directory.ts';
import { follow } from '../../socket/socket.ts';
import type { Status } from '../../socket/view.ts';
import type { Paths } from '../../state/paths.ts';
import { type Agent, timestamp } from '../../state/record.ts';
import { agentsReader, readAgents } from '../../state/store.ts';
import type { WebContext } from './define.ts';
import { insideRoots } from './scope.ts';

type Row = {
  id: string;
  cwd: string;
  title: string;
  status: 'waiting' | 'running' | 'ready' | 'failed' | 'stored';
  /** The name of the fleet's agent in whose worktree the conversation runs, if there is one. */
  agent?: string | undefined;
  updatedAt?: string;
};

export type ConversationList = { rows: Row[]; hasMore: boolean; roots: readonly string[] };

type Log = { id: string; file: string; version: string; at: number };

const TICK_MS = 700;
const MAX_STORED = 200;

/** Caches each log's row by its file, for the life of the server, so that a log is parsed only after it changes. */
const parsed = new Map<string, { version: string; row: Row | undefined }>();

/** Lists the conversations' logs in all projects, newest first. With `only`, it finds the log with that id. */
export function findLogs(paths: Paths, only?: string): Log[] {
  const logs = listIfExists(paths.projects).flatMap((key) => {
    const dir = path.join(paths.projects, key, 'conversations');
    return (only === undefined ? listIfExists(dir) : [`${only}.jsonl`]).flatMap((name) => {
      const file = path.join(dir, name);
      const id = /^(\w+)\.jsonl$/.exec(name)?.[1];
      const stat = id && lstatIfExists(file);
      return stat ? { id, file, version: `${stat.mtimeMs} ${stat.size}`, at: stat.mtimeMs } : [];
    });
  });
  return logs.sort((a, b) => b.at - a.at);
}

/** Lists the sandboxed agents' conversations. Each agent reports its own id, so one that is the user's is left out. */
export const listSandboxed = (ctx: WebContext, agents = readAgents(ctx.paths)) =>
  sandboxedConversations(ctx, agents).filter(
    ({ id }) => /^\w+$/.test(id) && findLogs(ctx.paths, id).length === 0,
  );

/** Lists the open conversations. `agent` is set for those in a sandbox. */
export function listOpen(ctx: WebContext, agents?: Agent[]): { id: string; socket: string; agent?: Agent }[] {
  const sandboxed = listSandboxed(ctx, agents).filter(({ socket }) => lstatIfExists(socket)?.isSocket());
  return [...listServed(ctx.paths.live), ...sandboxed];
}

function storedRow(paths: Paths, { id, at }: Log): Row | undefined {
  try {
    const { header, thread } = readConversation(paths, id);
    if (header.parent || thread.settings.archived) return undefined;
    const status = hasFailed(thread) ? 'failed' : 'stored';
    return { id, cwd: header.cwd, title: titleOf(thread), status, updatedAt: timestamp(at) };
  } catch {
    // A damaged log is left out, because its folder may be outside the roots. `muster ask --list` still shows it.
    return undefined;
  }
}

async function listStored({ paths, roots }: WebContext, open: ReadonlySet<string>): Promise<Row[]> {
  const rows: Row[] = [];
  for (const log of findLogs(paths)) {
    if (open.has(log.id)) continue;
    if (parsed.get(log.file)?.version !== log.version) {
      parsed.set(log.file, { version: log.version, row: storedRow(paths, log) });
      await yieldToEventLoop();
    }
    const row = parsed.get(log.file)?.row;
    if (row && insideRoots(roots, row.cwd) && rows.push(row) > MAX_STORED) break;
  }
  return rows;
}

export async function watchConversations(ctx: WebContext, send: (list: ConversationList) => void) {
  const currentAgents = agentsReader(ctx.paths);
  const followed = new Set<string>();
  const open = new Map<string, Row>();
  let stored: Row[] | undefined;
  let agents = new Map<string, string>();

  function publish(): void {
    if (!stored) return;
    const rows = [
      ...[...open.values()].map((row) => ({ ...row, agent: agents.get(row.cwd) })),
      ...stored.slice(0, MAX_STORED).filter(({ id }) => !open.has(id)),
    ];
    send({ rows, hasMore: stored.length > MAX_STORED, roots: ctx.roots });
  }

  function take({ id, cwd, title, requests, isBusy, hasFailed }: Status): void {
    const idle = hasFailed ? 'failed' : 'ready';
    const status = requests.length > 0 ? 'waiting' : isBusy ? 'running' : idle;
    const before = open.get(id);
    open.set(id, { id, cwd, title, status });
    if (before?.status !== status || before.title !== title) publish();
  }

  async function refresh(): Promise<void> {
    for (const { id, socket, agent } of listOpen(ctx, currentAgents())) {
      if (followed.has(id)) continue;
      followed.add(id);
      const known = agent && { id, cwd: agent.worktree_path };
      // A socket that can't be reached belongs to a conversation that is closing.
      void follow(socket, (update) => 'status' in update && take({ ...update.status, ...known }), {
        signal: ctx.signal,
      })
        .catch(() => {})
        .then(() => followed.delete(id));
    }
    for (const id of open.keys()) if (!followed.has(id)) open.delete(id);
    agents = new Map(currentAgents().map(({ worktree_path, name }) => [worktree_path, name]));
    stored = await listStored(ctx, new Set(open.keys()));
    publish();
  }

  await repeat(refresh, TICK_MS, ctx.signal);
}
