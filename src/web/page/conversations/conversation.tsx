import { visible } from '../../../ui/escape.ts';
import { type ConversationView, foldConversation } from '../../api/protocol.ts';
import { useTopic } from '../api.ts';
import { href } from '../route.ts';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Empty, Loading } from '../ui/empty.tsx';
import { Icon } from '../ui/icon.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { useCall } from '../ui/use-call.ts';
import { Composer, Requests } from './steering.tsx';
import { Activity, Team } from './team.tsx';
import { Transcript } from './transcript.tsx';

const HOLDERS = { server: 'open here', terminal: 'shared with a terminal' };

export const titleOf = ({ title }: { title: string }) => visible(title) || 'Untitled';

type Held = Pick<ConversationView, 'status' | 'holder'>;

function describeHolder({ status: { driver }, holder }: Held): string {
  if (driver) return `run by ${visible(driver)}: read only`;
  return holder ? HOLDERS[holder] : 'stored: a message opens it';
}

function Heading({ status, holder }: Held) {
  const { run, busy } = useCall();
  return (
    <header class="conversation-heading">
      <a class="button quiet square" href={href('conversations')} aria-label="All conversations">
        <Icon name="back" />
      </a>
      <div>
        <h1 class="truncate">{titleOf(status)}</h1>
        <p class="muted small">
          <Badge tone={holder ? 'ok' : 'neutral'}>{describeHolder({ status, holder })}</Badge>
          <span class="truncate">{visible(status.cwd)}</span>
        </p>
      </div>
      {holder === 'server' && (
        <Button small busy={busy} onClick={() => run('closeConversation', undefined, { id: status.id })}>
          Close
        </Button>
      )}
    </header>
  );
}

/** `member` is the id of the worker or child whose activity is shown in place of the conversation's own. */
export function Conversation({ id, member }: { id: string; member: string | undefined }) {
  const { value, problem } = useTopic('conversation', undefined, { id }, foldConversation);
  if (value?.type !== 'reset')
    return problem ? (
      <Empty icon="search" title="This conversation can't be shown">
        <ProblemNotice problem={problem} />
        <a class="button" href={href('conversations')}>
          All conversations
        </a>
      </Empty>
    ) : (
      <Loading />
    );
  const { status, items, holder } = value;
  return (
    <section class="conversation">
      <Heading status={status} holder={holder} />
      {problem && <ProblemNotice problem={problem} />}
      {status.team.length > 0 && <Team lead={status} chosen={member} />}
      {member ? (
        <Activity key={member} lead={status} id={member} />
      ) : items.length > 0 ? (
        <Transcript items={items} />
      ) : status.driver ? (
        <Empty icon="chat" title="No message yet" />
      ) : (
        <Empty icon="chat" title="What should be done?">
          <p>Ask about the code in this folder, or describe a change.</p>
        </Empty>
      )}
      <Requests key={`requests ${member}`} status={status} member={member} />
      {!member && !status.driver && (
        <Composer status={status} takesFocus={items.every(({ type }) => type === 'notice')} />
      )}
    </section>
  );
}
