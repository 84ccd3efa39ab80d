/** Lists a conversation's workers and child agents, and shows what the chosen one is doing. */
import type { Member } from '../../../socket/view.ts';
import { visible } from '../../../ui/escape.ts';
import { foldActivity } from '../../api/protocol.ts';
import { Patch } from '../agent/patch.tsx';
import { useTopic } from '../api.ts';
import { useFleet } from '../fleet/use-fleet.ts';
import { href } from '../route.ts';
import { Badge, toneOf } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Loading } from '../ui/empty.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { Transcript } from './transcript.tsx';

type TeamProps = { team: Member[]; chosen: Member | undefined; onChoose(member: Member): void };

export function Team({ team, chosen, onChoose }: TeamProps) {
  return (
    <nav class="conversation-team" aria-label="Team">
      {team.map((member) => (
        <button
          type="button"
          class="card"
          key={member.id}
          aria-current={member.id === chosen?.id}
          onClick={() => onChoose(member)}
        >
          <b>{member.name}</b> <Badge tone={toneOf(member.status)}>{member.status}</Badge>
          <p class="muted small truncate">{visible(member.step || member.task)}</p>
        </button>
      ))}
    </nav>
  );
}

export function Activity({ lead, member, onBack }: { lead: string; member: Member; onBack(): void }) {
  const input = { id: lead, kind: member.kind, member: member.id };
  const { value, problem } = useTopic('member', undefined, input, foldActivity);
  const agent = useFleet().agents?.find((each) => each.lead === lead && each.name === member.id);
  return (
    <>
      <div class="row">
        <Button small icon="back" onClick={onBack}>
          Back to the lead
        </Button>
        <h2>{member.name}</h2>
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
