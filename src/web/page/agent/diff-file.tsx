import type { ComponentChild } from 'preact';
import { useCallback, useEffect, useMemo, useState } from 'preact/hooks';
import type { Problem } from '../../../base/error.ts';
import { parseRows, type Row } from '../../../base/text/patch.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import type { VersionedChange } from '../../../git/diff.ts';
import { call, useLink } from '../api.ts';
import { PatchRows } from '../code/patch.tsx';
import { Badge, DiffSize, type Tone } from '../ui/badge.tsx';
import { Loading } from '../ui/empty.tsx';
import { Icon } from '../ui/icon.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { CommentBox } from './comment.tsx';
import { changeComments, editing } from './comment-store.ts';
import { anchorAt, type LineComment, locate, showPath } from './review.ts';
import './diff.css';

const SUBMODULE_MODE = '160000';
const MODES: Record<string, string> = {
  '100644': 'a plain file',
  '100755': 'executable',
  '120000': 'a symbolic link',
  [SUBMODULE_MODE]: 'a submodule',
};
const TONES: Record<VersionedChange['change'], Tone> = {
  added: 'ok',
  deleted: 'bad',
  renamed: 'accent',
  modified: 'neutral',
};

/** Says why a file has no lines to show, if it has none. */
function withoutLines({ before, after, binary, added, removed }: VersionedChange): string | undefined {
  if (before?.mode === SUBMODULE_MODE || after?.mode === SUBMODULE_MODE)
    return `A submodule, from ${before?.id.slice(0, 9) ?? 'nothing'} to ${after?.id.slice(0, 9) ?? 'nothing'}.`;
  if (before?.id === after?.id) return 'Its contents are the same.';
  if (binary) return 'A binary or very large file.';
  return added + removed === 0 ? 'An empty file.' : undefined;
}

type Loaded = { rows: Row[]; problem?: Problem };

export async function loadRows(agent: AgentJson, file: VersionedChange | undefined): Promise<Loaded> {
  if (!file || withoutLines(file)) return { rows: [] };
  const input = { name: agent.id, before: file.before?.id ?? null, after: file.after?.id ?? null };
  const reply = await call('hunks', agent.repository, input);
  return 'problem' in reply ? { rows: [], problem: reply.problem } : { rows: parseRows(reply.result) };
}

type Props = { agent: AgentJson; file: VersionedChange; comments: LineComment[] };

function Lines({ agent, file, comments }: Props) {
  // The old rows stay until the new ones have arrived, so that the page doesn't jump.
  const [loaded, setLoaded] = useState<Loaded>();
  const isLive = useLink() !== 'offline';
  useEffect(() => {
    let isCurrent = isLive;
    if (isLive) void loadRows(agent, file).then((now) => isCurrent && setLoaded(now));
    return () => {
      isCurrent = false;
    };
  }, [file.before?.id, file.after?.id, isLive]);
  const rows = loaded?.rows;
  const onComment = useCallback(
    (n: number) => {
      const id = crypto.getRandomValues(new Uint32Array(2)).join('-');
      const comment = { ...anchorAt(rows ?? [], n), id, path: file.path, text: '' };
      changeComments(agent.id, (all) => [...all.filter(({ text }) => text.trim()), comment]);
      editing.set(id);
    },
    [rows, agent.id, file.path],
  );
  const places = useMemo(
    () => comments.map((comment) => locate(comment, rows ?? [])),
    [rows, comments.map(({ id }) => id).join()],
  );
  if (!loaded) return <Loading />;

  const under = new Map<number, ComponentChild[]>();
  for (const [n, comment] of comments.entries()) {
    const at = places[n] ?? Number.POSITIVE_INFINITY;
    const astray = at === Number.POSITIVE_INFINITY && {
      astray: loaded.problem ? 'Its line is not shown' : 'Its line has changed',
    };
    under.set(at, [
      ...(under.get(at) ?? []),
      <CommentBox key={comment.id} agentId={agent.id} comment={comment} {...astray} />,
    ]);
  }
  const reason = withoutLines(file);
  const { before, after } = file;
  return (
    <>
      {after && after.mode !== (before?.mode ?? '100644') && (
        <p class="patch-aside">It is now {MODES[after.mode]}.</p>
      )}
      {reason && <p class="patch-aside">{reason}</p>}
      {loaded.problem && <ProblemNotice problem={loaded.problem} />}
      <PatchRows rows={loaded.rows} path={file.path} onComment={onComment} under={under} />
    </>
  );
}

/** Shows one changed file. Its lines are fetched only while it is open. */
export function DiffFile({ startsOpen, ...props }: Props & { startsOpen: boolean }) {
  const { file, comments } = props;
  const [isOpen, setOpen] = useState(startsOpen || comments.length > 0);
  return (
    <details
      class="card diff-file"
      open={isOpen}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>
        <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
        <code>
          {file.from !== undefined && <span class="muted">{showPath(file.from)} → </span>}
          {showPath(file.path)}
        </code>
        {file.change !== 'modified' && <Badge tone={TONES[file.change]}>{file.change}</Badge>}
        <span class="push">{file.binary ? <Badge>binary</Badge> : <DiffSize {...file} />}</span>
      </summary>
      {isOpen && <Lines {...props} />}
    </details>
  );
}
