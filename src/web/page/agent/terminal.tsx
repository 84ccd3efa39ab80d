import { useEffect, useRef, useState } from 'preact/hooks';
import type { Problem } from '../../../base/error.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import type { ScreenFrame } from '../../../tmux/panes.ts';
import { useTopic } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { Empty, Loading } from '../ui/empty.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { HeldInput, keyboardOf } from './held-input.tsx';
import { Log } from './log.tsx';
import type { Screen } from './xterm.ts';

const NOT_LOADED: Problem = {
  kind: 'failed',
  message: 'The terminal could not be loaded.',
  hint: 'reload the page',
};

/** The keys that a phone's keyboard lacks. */
function phoneKeys({ hasApplicationArrows }: ScreenFrame): [string, string][] {
  const arrow = hasApplicationArrows ? '\x1bO' : '\x1b[';
  const arrows = { '←': `${arrow}D`, '↑': `${arrow}A`, '↓': `${arrow}B`, '→': `${arrow}C` };
  return Object.entries({ Esc: '\x1b', Tab: '\t', ...arrows, Enter: '\r', 'Ctrl+C': '\x03' });
}

function LiveScreen({ agent, frame }: { agent: AgentJson; frame: ScreenFrame }) {
  const container = useRef<HTMLDivElement>(null);
  const bar = useRef<HTMLDivElement>(null);
  const [screen, setScreen] = useState<Screen>();
  const [problem, setProblem] = useState<Problem>();
  const [showsEarlier, setShowsEarlier] = useState(false);
  const { type } = keyboardOf(agent);
  useEffect(() => {
    const leave = () => bar.current?.querySelector('button')?.focus();
    const opening = import('./xterm.ts').then(({ openScreen }) =>
      container.current ? openScreen(container.current, type, leave) : undefined,
    );
    opening.then(setScreen, () => setProblem(NOT_LOADED));
    return () =>
      void opening.then(
        (opened) => opened?.close(),
        () => {},
      );
  }, [type]);
  useEffect(() => screen?.show(frame), [screen, frame]);

  return (
    <div class="card agent-terminal">
      <div class="row pane-bar" ref={bar}>
        <Button small icon="keyboard" disabled={!screen || showsEarlier} onClick={() => screen?.focus()}>
          Type
        </Button>
        <span class="muted small truncate typing-hint">
          Keys go to {agent.name}. <kbd>F6</kbd> or <kbd>Ctrl+]</kbd> leaves.
        </span>
        <span class="push" />
        <Button
          small
          kind="quiet"
          icon={showsEarlier ? 'terminal' : 'history'}
          onClick={() => setShowsEarlier(!showsEarlier)}
        >
          {showsEarlier ? 'Live screen' : 'Earlier output'}
        </Button>
      </div>
      {problem && <ProblemNotice problem={problem} />}
      <HeldInput agent={agent} onResume={() => screen?.focus()} />
      {showsEarlier && <Log agent={agent} />}
      <div class="terminal-screen" ref={container} hidden={showsEarlier} />
      <div class="row spare-keys" hidden={showsEarlier}>
        {phoneKeys(frame).map(([name, text]) => (
          // The button doesn't take the focus, which would close the phone's keyboard.
          <Button
            key={name}
            small
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => type({ text, isPaste: false })}
          >
            {name}
          </Button>
        ))}
      </div>
    </div>
  );
}

export function AgentTerminal({ agent }: { agent: AgentJson }) {
  const { value, problem } = useTopic('terminal', agent.repository, { name: agent.id });
  const { name, status } = agent;
  if (problem) return <ProblemNotice problem={problem} />;
  if (value?.frame) return <LiveScreen agent={agent} frame={value.frame} />;
  if (status === 'queued') {
    return (
      <Empty icon="terminal" title="Not started yet">
        <p>{name} starts when another agent finishes.</p>
      </Empty>
    );
  }
  if (status !== 'stopped' && status !== 'exited') return <Loading />;
  return (
    <div class="card agent-terminal">
      <p class="row pane-bar muted">
        {name} {status === 'stopped' ? 'is stopped' : 'has exited'}. Resume brings it back.
      </p>
      <Log agent={agent} />
    </div>
  );
}
