/** Gives each agent's terminal its typist, and tells the user when that has stopped sending. */
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { visible } from '../../../ui/escape.ts';
import { call, useLink } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { createStore } from '../ui/store.ts';
import { createTypist, type Loss } from './typist.ts';

function openKeyboard({ id, repository }: AgentJson) {
  const loss = createStore<Loss | undefined>(undefined);
  const typist = createTypist(async (keys) => {
    const reply = await call('type', repository, { name: id, ...keys });
    return 'problem' in reply ? reply.problem : undefined;
  }, loss.set);
  return { ...typist, useLoss: loss.use };
}

/** A keyboard outlives its terminal, so that a visit to another tab neither hides a loss nor reorders input. */
const keyboards = new Map<string, ReturnType<typeof openKeyboard>>();

export function keyboardOf(agent: AgentJson) {
  const keyboard = keyboards.get(agent.id) ?? openKeyboard(agent);
  keyboards.set(agent.id, keyboard);
  return keyboard;
}

const spelled = (keys: string) => visible(keys.replace(/\r\n?|\n/g, '⏎'));

/** The button never takes the focus by itself, or the Enter that ends the broken line would press it. */
export function HeldInput({ agent, onResume }: { agent: AgentJson; onResume(): void }) {
  const { useLoss, resume } = keyboardOf(agent);
  const loss = useLoss();
  const isScreenCurrent = useLink() === 'live';
  if (!loss) return null;
  return (
    <ProblemNotice problem={loss.problem}>
      <dl class="held-input small">
        <dt>Failed</dt>
        <dd>{spelled(loss.failed)}</dd>
        {loss.held && <dt>Not sent</dt>}
        {loss.held && <dd>{spelled(loss.held)}</dd>}
      </dl>
      <p class="row">
        <Button
          small
          disabled={!isScreenCurrent}
          onClick={() => {
            resume();
            onResume();
          }}
        >
          Type again
        </Button>
        <b>No keys are sent until then. Check the screen for a half-typed line.</b>
      </p>
    </ProblemNotice>
  );
}
