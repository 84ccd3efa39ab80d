import { useEffect, useState } from 'preact/hooks';
import type { AgentJson, RequestJson } from '../../../fleet/status/agent-json.ts';
import { visible } from '../../../ui/escape.ts';
import './agent-request.css';
import { href } from '../route.ts';
import { Button } from '../ui/button.tsx';
import { Loading } from '../ui/empty.tsx';
import { Checkbox } from '../ui/fields.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { toast } from '../ui/toasts.tsx';
import { useCall } from '../ui/use-call.ts';
import { useQuery } from '../ui/use-query.ts';
import { REACTION_MS } from '../ui/use-steady-list.ts';
import { Answers, Asker, Change, Folder } from './requested-change.tsx';

/** What a waiting agent asks, and the buttons that answer that request and no other. */
export function AgentRequest({ agent }: { agent: AgentJson }) {
  const { request } = agent;
  if (!request) return null;
  const hasMore = request.kind === 'tool' && (request.action === null || request.action.type === 'write');
  const Request = hasMore ? ChangeRequest : PlainRequest;
  return <Request key={request.id} agent={agent} request={request} />;
}

type Props = { agent: AgentJson; request: RequestJson };

/** Whether the component appeared so recently that a click on it was meant for something else. */
function useIsNew(): boolean {
  const [isNew, setNew] = useState(true);
  useEffect(() => {
    const timer = setTimeout(setNew, REACTION_MS, false);
    return () => clearTimeout(timer);
  }, []);
  return isNew;
}

function YesOrNo({ agent, request, mayApprove = true }: Props & { mayApprove?: boolean }) {
  const { run, busy } = useCall();
  const isNew = useIsNew();
  const give = (answer: 'approve' | 'deny') => async () => {
    if (await run('answer', agent.repository, { name: agent.id, answer, request: request.id }))
      toast.done(`${answer === 'approve' ? 'Approved' : 'Denied'} ${agent.name}'s request.`);
  };
  return (
    <div class="row">
      <Button
        small
        kind="primary"
        icon="check"
        busy={busy}
        disabled={isNew || !mayApprove}
        onClick={give('approve')}
      >
        Approve
      </Button>
      <Button small busy={busy} disabled={isNew} onClick={give('deny')}>
        Deny
      </Button>
    </div>
  );
}

/** A request that its summary doesn't tell whole. It can be approved only once its change is shown. */
function ChangeRequest({ agent, request }: Props) {
  const input = { name: agent.id, request: request.id };
  const { value: change, problem } = useQuery('requestedChange', agent.repository, input);
  return (
    <fieldset class="agent-change" aria-label={`${agent.name} asks`}>
      <div class="card">
        <div class="request">
          <Asker name={agent.name} folder={agent.worktree} />
          <pre>{visible(request.summary)}</pre>
          {problem ? <ProblemNotice problem={problem} /> : !change && <Loading />}
          {change && <Change change={change} path={request.summary} />}
          <Answers>
            {change && 'note' in change && <p class="muted small">{visible(change.note ?? '')}</p>}
            <YesOrNo key={Boolean(change)} agent={agent} request={request} mayApprove={Boolean(change)} />
          </Answers>
        </div>
      </div>
    </fieldset>
  );
}

function PlainRequest({ agent, request }: Props) {
  const { run, busy } = useCall();
  const isNew = useIsNew();
  const [ticked, setTicked] = useState<number[]>([]);
  async function choose(numbers: number[]) {
    const input = { name: agent.id, choices: numbers.map(String), request: request.id };
    if (await run('choose', agent.repository, input)) toast.done(`Answered ${agent.name}'s question.`);
  }
  const toggle = (number: number) =>
    setTicked(ticked.includes(number) ? ticked.filter((each) => each !== number) : [...ticked, number]);
  const folder = request.action?.type === 'shell' && request.action.cwd;
  const choices = request.choices?.map(({ label, description }, n) => (
    <div class="row" key={label}>
      {request.multiple ? (
        <Checkbox label={visible(label)} value={ticked.includes(n + 1)} onChange={() => toggle(n + 1)} />
      ) : (
        <Button small busy={busy} disabled={isNew} onClick={() => choose([n + 1])}>
          {visible(label)}
        </Button>
      )}
      {description !== label && <span class="small">{visible(description)}</span>}
    </div>
  ));
  return (
    <fieldset class="agent-request" aria-label={`${agent.name} asks`}>
      <pre>{visible(request.summary)}</pre>
      {folder && folder !== agent.worktree && <Folder path={folder} />}
      {choices && <div class="agent-choices">{choices}</div>}
      {request.multiple && (
        <Button
          small
          kind="primary"
          busy={busy}
          disabled={ticked.length === 0}
          onClick={() => choose(ticked)}
        >
          Answer
        </Button>
      )}
      {request.kind === 'tool' || request.kind === 'trust' ? (
        <YesOrNo agent={agent} request={request} />
      ) : (
        <a class="button compact" href={href('agent', agent.id)}>
          Answer in its terminal
        </a>
      )}
    </fieldset>
  );
}
