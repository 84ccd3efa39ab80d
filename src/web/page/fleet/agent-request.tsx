import { useEffect, useState } from 'preact/hooks';
import type { AgentJson, RequestJson } from '../../../fleet/status/agent-json.ts';
import { visible } from '../../../ui/escape.ts';
import './agent-request.css';
import { href } from '../route.ts';
import { Button } from '../ui/button.tsx';
import { Checkbox } from '../ui/fields.tsx';
import { toast } from '../ui/toasts.tsx';
import { useCall } from '../ui/use-call.ts';
import { REACTION_MS } from '../ui/use-steady-list.ts';

/** What a waiting agent asks, and the buttons that answer that request and no other. */
export function AgentRequest({ agent }: { agent: AgentJson }) {
  return agent.request && <Request key={agent.request.id} agent={agent} request={agent.request} />;
}

function Request({ agent, request }: { agent: AgentJson; request: RequestJson }) {
  const { run, busy } = useCall();
  const [isNew, setNew] = useState(true);
  useEffect(() => {
    const timer = setTimeout(setNew, REACTION_MS, false);
    return () => clearTimeout(timer);
  }, []);
  const answering = (answer: 'approve' | 'deny') => ({
    small: true,
    busy,
    disabled: isNew,
    async onClick() {
      if (await run('answer', agent.repository, { name: agent.id, answer, request: request.id }))
        toast.done(`${answer === 'approve' ? 'Approved' : 'Denied'} ${agent.name}'s request.`);
    },
  });
  const [ticked, setTicked] = useState<number[]>([]);
  async function choose(numbers: number[]) {
    const input = { name: agent.id, choices: numbers.map(String), request: request.id };
    if (await run('choose', agent.repository, input)) toast.done(`Answered ${agent.name}'s question.`);
  }
  const toggle = (number: number) =>
    setTicked(ticked.includes(number) ? ticked.filter((each) => each !== number) : [...ticked, number]);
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
        <div class="row">
          {request.action?.type === 'write' && (
            <a class="small" href={href('agent', agent.id)}>
              The change is in its terminal
            </a>
          )}
          <Button kind="primary" icon="check" {...answering('approve')}>
            Approve
          </Button>
          <Button {...answering('deny')}>Deny</Button>
        </div>
      ) : (
        <a class="button compact" href={href('agent', agent.id)}>
          Answer in its terminal
        </a>
      )}
    </fieldset>
  );
}
