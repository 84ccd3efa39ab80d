/** This folder is the page that lists the built-in agent's conversations, and follows or steers one. */
import { visible } from '../../../ui/escape.ts';
import { useTopic } from '../api.ts';
import { href } from '../route.ts';
import { Badge, toneOf } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { openDialog } from '../ui/dialog.tsx';
import { Empty, Loading } from '../ui/empty.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { Conversation, titleOf } from './conversation.tsx';
import { FolderDialog } from './folder-dialog.tsx';
import './conversations.css';

export function ConversationsPage({ id, member }: Record<'id' | 'member', string | undefined>) {
  const { value, problem } = useTopic('conversations', undefined, undefined);
  const start = () => openDialog((close) => <FolderDialog roots={value?.roots ?? []} onClose={close} />);
  return (
    <div class="conversations" data-chosen={id !== undefined}>
      <nav class="conversation-list" aria-label="Conversations">
        <Button icon="plus" disabled={!value} onClick={start}>
          New conversation
        </Button>
        {problem && <ProblemNotice problem={problem} />}
        {value?.rows.map((row) => (
          <a
            key={row.id}
            href={href('conversations', row.id)}
            aria-current={row.id === id ? 'page' : undefined}
          >
            <span class="truncate">{titleOf(row)}</span>
            <Badge tone={toneOf(row.status)}>{row.status}</Badge>
            <span class="muted small truncate">{visible(row.agent ?? row.cwd.split('/').at(-1) ?? '')}</span>
          </a>
        ))}
        {value?.hasMore && <p class="muted small">For older ones: muster ask --list</p>}
      </nav>
      {id ? (
        <Conversation key={id} id={id} member={member} />
      ) : !value ? (
        !problem && <Loading />
      ) : (
        <Empty icon="chat" title={value.rows.length > 0 ? 'Choose a conversation' : 'No conversations yet'}>
          <p>
            Start one here, or run <code>muster chat</code> in a terminal and it appears in the list.
          </p>
        </Empty>
      )}
    </div>
  );
}
