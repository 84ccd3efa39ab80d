/** Every open conversation, and the stored ones inside the roots. */
import path from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { listIfExists, lstatIfExists } from '../../base/files.ts';
import { repeat } from '../../base/poll.ts';
import { readConversation, titleOf } from '../../coder/conversations/store.ts';
import { listServed } from '../../socket/directory.ts';
import { follow } from '../../socket/socket.ts';
import type { Status } from '../../socket/view.ts';
import type { Paths } from '../../state/paths.ts';
import { timestamp } from '../../state/record.ts';
import { agentsReader } from '../../state/store.ts';
import type { WebContext } from './define.ts';
import { insideRoots } from './scope.ts';

export type Row = {
  id: string;
  cwd: string;
  title: string;
  status: 'waiting' | 'running' | 'ready' | 'stored';
  /** The agent of the fleet whose conversation it is. */
  agent?: string | undefined;
  updatedAt?: string;
};

export type ConversationList = { rows: Row[]; hasMore: boolean; roots: readonly string[] };

type Log = { id: string; file: string; version: string; at: number };

const TICK_MS = 700;
const MAX_STORED = 200;

/** By file. A log is parsed again only when it has changed, even if no page has wanted the list meanwhile. */
const parsed = new Map<string, { version: string; row: Row | undefined }>();

/** Newest first. */
export function findLogs(paths: Paths, only?: string): Log[] {
  const logs = listIfExists(paths.projects).flatMap((key) => {
    const dir = path.join(paths.projects, key, 'conversations');
    return (only === undefined ? listIfExists(dir) : [`${only}.jsonl`]).flatMap((name) => {
      const [file, id] = [path.join(dir, name), /^(\w+)\.jsonl$/.exec(name)?.[1]];
      const stat = id && lstatIfExists(file);
      return stat ? { id, file, version: `${stat.mtimeMs} ${stat.size}`, at: stat.mtimeMs } : [];
    });
  });
  return logs.sort((a, b) => b.at - a.at);
}

function storedRow(paths: Paths, { id, at }: Log): Row | undefined {
  try {
    const { header, thread } = readConversation(paths, id);
    if (header.parent || thread.settings.archived) return undefined;
    return { id, cwd: header.cwd, title: titleOf(thread), status: 'stored', updatedAt: timestamp(at) };
  } catch {
    // A damaged log can't be shown to be inside the roots. `muster ask --list` has it.
    return undefined;
  }
}

async function listStored({ paths, roots }: WebContext, open: ReadonlySet<string>): Promise<Row[]> {
  const rows: Row[] = [];
  for (const log of findLogs(paths)) {
    if (open.has(log.id)) continue;
    if (parsed.get(log.file)?.version !== log.version) {
      parsed.set(log.file, { version: log.version, row: storedRow(paths, log) });
      await breathe();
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

  function take({ id, cwd, title, requests, isBusy }: Status): void {
    const status = requests.length > 0 ? 'waiting' : isBusy ? 'running' : 'ready';
    const before = open.get(id);
    open.set(id, { id, cwd, title, status });
    if (before?.status !== status || before.title !== title) publish();
  }

  async function look(): Promise<void> {
    for (const { id, socket } of listServed(ctx.paths.live)) {
      if (followed.has(id)) continue;
      followed.add(id);
      // A socket that can't be reached belongs to a conversation that is closing.
      void follow(socket, (update) => 'status' in update && take(update.status), { signal: ctx.signal })
        .catch(() => {})
        .then(() => followed.delete(id));
    }
    for (const id of open.keys()) if (!followed.has(id)) open.delete(id);
    agents = new Map(currentAgents().map(({ worktree_path, name }) => [worktree_path, name]));
    stored = await listStored(ctx, new Set(open.keys()));
    publish();
  }

  await repeat(look, TICK_MS, ctx.signal);
}
