import { oneLine, visible } from '../../../ui/escape.ts';
import { formatCost } from '../../../ui/usage.ts';
import type { TaskRow } from '../../api/tasks.ts';
import { href } from '../route.ts';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { openDialog } from '../ui/dialog.tsx';
import { Icon } from '../ui/icon.tsx';
import { STATES } from './states.ts';
import { CancelDialog, RetryDialog, StartNowDialog } from './task-dialogs.tsx';

type Props = { repository: string; task: TaskRow; all: ReadonlyMap<string, TaskRow> };

const MOST_SHOWN = 6;

const elementId = (id: string) => `task-${id}`;

/** Each leads to its task. Those that have not landed come first, because they are what this one waits for. */
function Dependencies({ task, all }: Omit<Props, 'repository'>) {
  const before = task.after
    .flatMap((id) => all.get(id) ?? [])
    .sort((a, b) => Number(a.state === 'landed') - Number(b.state === 'landed'));
  if (before.length === 0) return null;
  return (
    <span class="task-after">
      after
      {before.slice(0, MOST_SHOWN).map(({ id, state, title }) => (
        <button
          key={id}
          type="button"
          class={`badge tone-${STATES[state].tone}`}
          title={oneLine(title)}
          aria-label={`${id}, ${STATES[state].word}`}
          onClick={() => document.getElementById(elementId(id))?.focus()}
        >
          {state === 'landed' && <Icon name="check" />}
          {id}
        </button>
      ))}
      {before.length > MOST_SHOWN && `and ${before.length - MOST_SHOWN} more`}
    </span>
  );
}

function Actions({ repository, task, all }: Props) {
  const { state } = task;
  const common = { repository, task };
  const followers = () => [...all.values()].filter(({ after }) => after.includes(task.id)).length;
  return (
    <div class="task-actions">
      {(state === 'failed' || state === 'needs-you' || state === 'cancelled') && (
        <Button
          small
          icon="refresh"
          onClick={() => openDialog((close) => <RetryDialog {...common} close={close} />)}
        >
          Retry
        </Button>
      )}
      {(state === 'blocked' || state === 'queued') && (
        <Button
          small
          kind="quiet"
          icon="play"
          label="Go ahead now"
          onClick={() => openDialog((close) => <StartNowDialog {...common} close={close} />)}
        />
      )}
      {state !== 'landed' && state !== 'cancelled' && (
        <Button
          small
          kind="quiet"
          icon="close"
          label="Cancel"
          onClick={() =>
            openDialog((close) => <CancelDialog {...common} followers={followers()} close={close} />)
          }
        />
      )}
    </div>
  );
}

export function TaskItem({ repository, task, all }: Props) {
  const { id, label, title, state, reason, hint, output, attempts, batch, costUsd, warnings } = task;
  const { word, tone } = STATES[state];
  const isStuck = state === 'needs-you' || state === 'failed';
  const agents = attempts.filter(({ present }) => present);
  return (
    <li id={elementId(id)} class="task" aria-label={id} tabIndex={-1}>
      <span class="task-id muted">{id}</span>
      <div class="task-state">
        <Badge tone={tone}>
          <span class="dot" data-status={state === 'working' ? 'running' : undefined} />
          {word}
        </Badge>
      </div>
      <div class="task-text">
        <p class="task-title" title={oneLine(title)}>
          {label && <b>{oneLine(label)} </b>}
          {oneLine(title)}
        </p>
        <p class="fleet-notes small">
          <span class={`tone-${isStuck ? tone : 'neutral'}`}>{oneLine(reason)}</span>
          {agents.map((agent) => (
            <a key={agent.id} class="tone-accent" href={href('agent', agent.id)}>
              <Icon name="terminal" />
              {agent.name}
            </a>
          ))}
          {agents.length > 1 && batch && (
            <a class="tone-accent" href={href('compare', repository, batch)}>
              <Icon name="columns" />
              Compare
            </a>
          )}
          {costUsd !== null && <span class="tone-neutral">{formatCost(costUsd)}</span>}
          {warnings.map((warning) => (
            <span key={warning} class="tone-warn">
              {oneLine(warning)}
            </span>
          ))}
        </p>
        {isStuck && hint && <p class="muted small">Hint: {oneLine(hint)}</p>}
        {output && (
          <details>
            <summary class="muted small">Output</summary>
            <pre class="output">{visible(output)}</pre>
          </details>
        )}
      </div>
      <Dependencies task={task} all={all} />
      <Actions repository={repository} task={task} all={all} />
    </li>
  );
}
