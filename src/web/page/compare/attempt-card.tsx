import { formatDuration } from '../../../base/text/duration.ts';
import { count, listed } from '../../../base/text/words.ts';
import type { Attempt } from '../../../fleet/compare/compare.ts';
import type { Outcome } from '../../../fleet/compare/rank.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { oneLine, visible } from '../../../ui/escape.ts';
import { CheckResults } from '../agent/check-results.tsx';
import { DevFrame } from '../agent/dev-frame.tsx';
import { AgentDiff } from '../agent/diff.tsx';
import { AgentRequest } from '../fleet/agent-request.tsx';
import { Cost } from '../fleet/agent-row.tsx';
import { programName } from '../fleet/groups.ts';
import { SandboxMark } from '../fleet/sandbox.tsx';
import { href } from '../route.ts';
import { Badge, DiffSize, StatusBadge, type Tone } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { openDialog } from '../ui/dialog.tsx';
import { Empty } from '../ui/empty.tsx';
import { Icon } from '../ui/icon.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { PickDialog } from './pick-dialog.tsx';

export const PANES = [
  { id: 'diff', label: 'Diffs', icon: 'file' },
  { id: 'app', label: 'Apps', icon: 'globe' },
  { id: 'checks', label: 'Checks', icon: 'check' },
] as const;

const OUTCOMES: Record<Outcome, [Tone, string]> = {
  passed: ['ok', 'passes'],
  unchecked: ['neutral', 'no check is set'],
  failed: ['bad', 'fails'],
  conflict: ['bad', 'conflicts'],
  empty: ['neutral', 'no change'],
  error: ['bad', "can't be read"],
};

function Findings({ attempt }: { attempt: Attempt }) {
  const { outcome, checks, conflicts, flags, sameAs, problem } = attempt;
  const [tone, word] = OUTCOMES[outcome];
  return (
    <>
      <p class="row">
        {checks.length === 0 && <Badge tone={tone}>{word}</Badge>}
        {checks.map(({ name, passed, timedOut, inconclusive }) => (
          <Badge key={name} tone={passed ? 'ok' : 'bad'}>
            {oneLine(name)} {passed ? 'passed' : inconclusive ? 'unknown' : timedOut ? 'timed out' : 'failed'}
          </Badge>
        ))}
        {checks.some(({ cached }) => cached) && <Badge>cached</Badge>}
        {sameAs && <Badge>same as {sameAs}</Badge>}
      </p>
      {conflicts.length > 0 && (
        <p class="finding tone-bad">
          <Icon name="branch" />
          Conflicts with {oneLine(attempt.into)} in {oneLine(listed(conflicts, 5))}
        </p>
      )}
      {flags.map((flag) => (
        <p key={flag} class="finding tone-warn">
          <Icon name="flag" />
          It {oneLine(flag)}
        </p>
      ))}
      {problem && <ProblemNotice problem={problem} />}
    </>
  );
}

function LastMessage({ text }: { text: string }) {
  return (
    <details class="last-message small">
      <summary class="muted">
        It last said: <q>{oneLine(text)}</q>
      </summary>
      <p class="output">{visible(text)}</p>
    </details>
  );
}

function Checks({ attempt }: { attempt: Attempt | undefined }) {
  if (attempt?.checks.length) return <CheckResults checks={attempt.checks} />;
  const why = !attempt
    ? 'Check and rank runs the checks on each attempt, as it would land.'
    : attempt.outcome === 'unchecked'
      ? 'Type a command above, or set check: in muster.yaml.'
      : 'Only work that could land is checked.';
  return (
    <Empty icon="check" title="Not checked">
      <p>{why}</p>
    </Empty>
  );
}

type Props = {
  agent: AgentJson;
  /** What the last ranking found of this attempt, for as long as that holds. */
  attempt: Attempt | undefined;
  /** The whole ranking still holds. */
  isRanked: boolean;
  /** The verdict allows this attempt to land. */
  isRecommended: boolean;
  isPicked: boolean;
  check: string | undefined;
  pane: (typeof PANES)[number]['id'] | undefined;
};

export function AttemptCard({ agent, attempt, isRanked, isRecommended, isPicked, check, pane }: Props) {
  const lastMessage = agent.lastMessage ?? attempt?.lastMessage;
  const hasLanded = isPicked && agent.added === 0 && agent.removed === 0;
  const pick = () => openDialog((close) => <PickDialog agent={agent} check={check} close={close} />);
  return (
    <li class={isRecommended ? 'card attempt first' : 'card attempt'} aria-label={agent.name}>
      <header>
        {attempt && isRanked && (
          <span class="rank" title={`Rank ${attempt.rank}`}>
            {attempt.rank}
          </span>
        )}
        <h2 class="truncate">
          <a href={href('agent', agent.id)}>{agent.name}</a>
        </h2>
        <StatusBadge agent={agent} />
        <Button
          small
          kind={isRecommended ? 'primary' : 'plain'}
          icon="land"
          label={`Pick ${agent.name}`}
          onClick={pick}
        >
          Pick
        </Button>
      </header>
      <div class="attempt-facts">
        <p class="row muted small">
          <span class="truncate">{programName(agent)}</span>
          <SandboxMark agent={agent} />
          <DiffSize added={agent.added} removed={agent.removed} />
          {attempt && <span>{count(attempt.files, 'file')}</span>}
          {typeof attempt?.workedMs === 'number' && <span>worked {formatDuration(attempt.workedMs)}</span>}
          <span>
            cost <Cost usage={agent.usage} />
          </span>
        </p>
        {attempt && <Findings attempt={attempt} />}
        {lastMessage && <LastMessage text={lastMessage} />}
        <AgentRequest agent={agent} />
      </div>
      <div class="attempt-pane">
        {pane === 'diff' &&
          (hasLanded ? (
            <Empty icon="land" title="Its work has landed">
              <p>What it changes from now on shows here.</p>
            </Empty>
          ) : (
            <AgentDiff agent={agent} />
          ))}
        {pane === 'app' && <DevFrame agent={agent} />}
        {pane === 'checks' && <Checks attempt={attempt} />}
        {!pane && <a href={href('agent', agent.id)}>See {agent.name}'s work on its own page</a>}
      </div>
    </li>
  );
}
