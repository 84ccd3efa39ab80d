import { count } from '../../../base/text/words.ts';
import { isWinner } from '../../../fleet/compare/standing.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { oneLine } from '../../../ui/escape.ts';
import type { Landing } from '../../api/results.ts';
import { findingsOf, leaderOf } from '../agent/still-holding.ts';
import { useCurrent } from '../api.ts';
import { TrustNotice } from '../fleet/trust-notice.tsx';
import { askToUndo } from '../fleet/undo-dialog.tsx';
import { href } from '../route.ts';
import { Button } from '../ui/button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Icon } from '../ui/icon.tsx';
import { Notice, ProblemNotice } from '../ui/notice.tsx';
import { useCall } from '../ui/use-call.ts';
import { useDraft } from '../ui/use-draft.ts';
import { useSteadyList } from '../ui/use-steady-list.ts';
import { AttemptCard, PANES } from './attempt-card.tsx';
import { Verdict } from './verdict.tsx';

/** Each open pane costs a subscription or a frame, so further attempts only link to their own pages. */
const MAX_OPEN_PANES = 12;

function Landed({ repository, landing: { name, into, entry } }: { repository: string; landing: Landing }) {
  return (
    <Notice tone="ok">
      <p class="row">
        {entry?.action === 'pick' ? 'Picked' : 'Landed'}: {name}'s work on {oneLine(into)}.
        {entry && (
          <Button small icon="undo" onClick={() => askToUndo(repository, entry)}>
            Undo the {entry.action === 'pick' ? 'pick' : 'landing'}
          </Button>
        )}
      </p>
    </Notice>
  );
}

type Props = { repository: string; batch: string; pane: string | undefined; agents: AgentJson[] };

export function Batch({ repository, batch, pane: wanted, agents }: Props) {
  const ranking = useCurrent('ranking', repository, { batch });
  const [command, setCommand] = useDraft(`check:${repository}`);
  const { run, busy } = useCall();
  const list = useSteadyList<HTMLOListElement>();
  const [first] = agents;
  if (!first)
    return (
      <Empty icon="columns" title="This batch has no agents left">
        <p>If they were killed, Undo in the fleet's history brings them back.</p>
        <a class="button" href={href('compare')}>
          Show the newest batch
        </a>
      </Empty>
    );

  const check = command.trim() || undefined;
  function rank(event: Event) {
    event.preventDefault();
    void run('rank', repository, { batch, check });
  }

  const { judgement, landing, progress, problem = ranking.problem } = ranking.value ?? {};
  const isRunning = busy || progress !== undefined;
  const leader = leaderOf(judgement);
  const pane = PANES.find(({ id }) => id === wanted)?.id ?? 'diff';
  // The cards keep the order of a ranking that no longer holds, so that they don't move under the reader.
  const rankOf = ({ id }: AgentJson) =>
    judgement?.attempts.find((attempt) => attempt.id === id)?.rank ?? Number.MAX_SAFE_INTEGER;
  const ordered = agents.toSorted((a, b) => rankOf(a) - rankOf(b));
  return (
    <>
      <p class="batch-prompt">{oneLine(first.prompt)}</p>
      <form class="row batch-bar" onSubmit={rank}>
        <nav class="segments" aria-label="Show">
          {PANES.map(({ id, label, icon }) => (
            <a
              key={id}
              href={href('compare', repository, batch, id)}
              aria-current={id === pane ? 'page' : undefined}
            >
              <Icon name={icon} />
              {label}
            </a>
          ))}
        </nav>
        <input
          class="push"
          aria-label="Check command"
          placeholder="Check command (default: muster.yaml)"
          autocapitalize="off"
          spellcheck={false}
          value={command}
          onInput={(event) => setCommand(event.currentTarget.value)}
        />
        <Button type="submit" kind={leader || landing ? 'plain' : 'primary'} icon="play" busy={isRunning}>
          {isRunning ? `Checking ${count(agents.length, 'attempt')}` : 'Check and rank'}
        </Button>
      </form>
      {progress && (
        <p class="muted small" role="status">
          {oneLine(progress)}…
        </p>
      )}
      <TrustNotice repository={repository} />
      {problem && <ProblemNotice problem={problem} />}
      {landing && <Landed repository={repository} landing={landing} />}
      {judgement && (leader || !landing) && <Verdict judgement={judgement} />}
      <ol class="attempts" aria-label="Attempts" ref={list}>
        {ordered.map((agent, n) => (
          <AttemptCard
            key={agent.id}
            agent={agent}
            attempt={findingsOf(judgement, agent.id)}
            check={check}
            isRanked={leader !== undefined}
            isRecommended={leader?.id === agent.id && isWinner(leader)}
            isPicked={landing?.id === agent.id}
            pane={n < MAX_OPEN_PANES ? pane : undefined}
          />
        ))}
      </ol>
    </>
  );
}
