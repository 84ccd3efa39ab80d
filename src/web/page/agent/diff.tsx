import { useState } from 'preact/hooks';
import { count } from '../../../base/text/words.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import type { VersionedChange } from '../../../git/diff.ts';
import { useTopic } from '../api.ts';
import { DiffSize } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Empty, Loading } from '../ui/empty.tsx';
import { Notice, ProblemNotice } from '../ui/notice.tsx';
import { toast } from '../ui/toasts.tsx';
import { useCall } from '../ui/use-call.ts';
import { CommentBox } from './comment.tsx';
import { changeComments, useComments } from './comment-store.ts';
import { DiffFile, loadRows } from './diff-file.tsx';
import { type LineComment, reviewMessage } from './review.ts';

/** Files past these limits start closed. */
const OPEN = { files: 30, linesEach: 500, linesInAll: 3000 };

function SendBar({
  agent,
  files,
  comments,
}: {
  agent: AgentJson;
  files: VersionedChange[];
  comments: LineComment[];
}) {
  const { run, problem, fail } = useCall({ inline: true });
  const [isSending, setSending] = useState(false);
  async function send(): Promise<void> {
    const paths = [...new Set(comments.map(({ path }) => path))];
    const loaded = await Promise.all(
      paths.map((path) =>
        loadRows(
          agent,
          files.find((file) => file.path === path),
        ),
      ),
    );
    const message = reviewMessage(comments, (path) => loaded[paths.indexOf(path)]?.rows ?? []);
    const delivery = await run('send', agent.repository, { name: agent.id, message });
    if (delivery?.problem) fail(delivery.problem);
    if (!delivery?.delivered) return;
    // A comment that was written or edited during the send has not been sent, so it is kept.
    changeComments(agent.id, (all) =>
      all.filter((each) => !comments.some(({ id, text }) => id === each.id && text === each.text)),
    );
    toast.done(`Sent ${count(comments.length, 'comment')} to ${agent.name}.`);
  }
  function onClick(): void {
    setSending(true);
    void send().finally(() => setSending(false));
  }
  return (
    <div class="card stack review-bar">
      {problem && <ProblemNotice problem={problem} />}
      <div class="row">
        <span>{count(comments.length, 'comment')}, not sent yet</span>
        <span class="push">
          <Button kind="primary" icon="send" busy={isSending} onClick={onClick}>
            Send to {agent.name}
          </Button>
        </span>
      </div>
    </div>
  );
}

/** Shows all of an agent's work since its base, kept current, with comments on its lines. */
export function AgentDiff({ agent }: { agent: AgentJson }) {
  const [evenIfBulky, setEvenIfBulky] = useState(false);
  const { value: changes, problem } = useTopic('changes', agent.repository, { name: agent.id, evenIfBulky });
  const comments = useComments(agent.id);
  if (!changes) return problem ? <ProblemNotice problem={problem} /> : <Loading />;

  const { files, total, isBulky } = changes;
  const written = comments.filter(({ text }) => text.trim());
  let room = OPEN.linesInAll;
  function startsOpen({ added, removed }: VersionedChange, n: number): boolean {
    if (n >= OPEN.files || added + removed > Math.min(OPEN.linesEach, room)) return false;
    room -= added + removed;
    return true;
  }
  return (
    <div class="stack agent-diff">
      {problem && <ProblemNotice problem={problem} />}
      {total === 0 ? (
        <Empty icon="file" title="No changes yet">
          <p>What {agent.name} writes shows here at once, whether or not it is committed.</p>
        </Empty>
      ) : (
        <p class="row muted small">
          {count(total, 'file')} changed <DiffSize {...changes} />
          <span class="push">Click a line's number to comment</span>
        </p>
      )}
      {isBulky && (
        <Notice tone="warn">
          <p>
            These changes are very large, and showing them stores a copy in git. Should some be in .gitignore?
          </p>
          <p>
            <Button small onClick={() => setEvenIfBulky(true)}>
              Show them anyway
            </Button>
          </p>
        </Notice>
      )}
      {files.map((file, n) => (
        <DiffFile
          key={`${agent.id} ${file.path}`}
          agent={agent}
          file={file}
          startsOpen={startsOpen(file, n)}
          comments={comments.filter(({ path }) => path === file.path)}
        />
      ))}
      {!isBulky && total > files.length && (
        <p class="muted">
          {total - files.length} more are not listed. To see them all: <code>muster diff {agent.name}</code>
        </p>
      )}
      {comments
        .filter(({ path }) => !files.some((file) => file.path === path))
        .map((comment) => (
          <CommentBox key={comment.id} agentId={agent.id} comment={comment} astray="Its file is not listed" />
        ))}
      {written.length > 0 && <SendBar agent={agent} files={files} comments={written} />}
    </div>
  );
}
