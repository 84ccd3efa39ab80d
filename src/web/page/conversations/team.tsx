/** Lists a conversation's workers and child agents, and shows what the chosen one is doing. */
import type { Status } from '../../../socket/view.ts';
import { visible } from '../../../ui/escape.ts';
import { foldActivity } from '../../api/protocol.ts';
import { useTopic } from '../api.ts';
import { Patch } from '../code/patch.tsx';
import { useFleet } from '../fleet/use-fleet.ts';
import { href } from '../route.ts';
import { Badge, toneOf } from '../ui/badge.tsx';
import { Loading } from '../ui/empty.tsx';
import { Icon } from '../ui/icon.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { Transcript } from './transcript.tsx';

export function Team({ lead, chosen }: { lead: Status; chosen: string | undefined }) {
  return (
    <nav class="conversation-team" aria-label="Team">
      {lead.team.map((member) => (
        <a
          class="card"
          key={member.id}
          href={href('conversations', lead.id, member.id)}
          aria-current={member.id === chosen}
        >
          <b>{member.name}</b> <Badge tone={toneOf(member.status)}>{member.status}</Badge>
          <p class="muted small truncate">{visible(member.step || member.task)}</p>
        </a>
      ))}
    </nav>
  );
}

export function Activity({ lead, id }: { lead: Status; id: string }) {
  // A worker's id is its name, so one that has left the team, or is yet to be listed, can still be named.
  const { kind, name } =
    lead.team.find((member) => member.id === id) ?? ({ kind: 'worker', name: id } as const);
  const { value, problem } = useTopic('member', undefined, { id: lead.id, kind, member: id }, foldActivity);
  const agent = useFleet().agents?.find((each) => each.lead === lead.id && each.name === id);
  return (
    <>
      <div class="row">
        <a class="button compact" href={href('conversations', lead.id)}>
          <Icon name="back" />
          Back to the lead
        </a>
        <h2>{visible(name)}</h2>
        {agent && <a href={href('agent', agent.id)}>Open its Agent view</a>}
      </div>
      {problem ? <ProblemNotice problem={problem} /> : !value && <Loading />}
      {value?.type === 'conversation' && <Transcript items={value.items} />}
      {value?.type === 'screen' && (
        <div class="worker-screen">
          <pre class="verbatim">{visible(value.screen.trimEnd())}</pre>
          <Patch patch={value.diff} />
        </div>
      )}
    </>
  );
}
