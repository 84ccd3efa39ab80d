import { needsYou } from '../../../agents/outcome.ts';
import { listed } from '../../../base/text/words.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { oneLine } from '../../../ui/escape.ts';
import { formatCost, formatTokens } from '../../../ui/usage.ts';
import { href } from '../route.ts';
import { DiffSize, StatusBadge, Unknown } from '../ui/badge.tsx';
import { Icon } from '../ui/icon.tsx';
import { Since } from '../ui/since.tsx';
import { AgentButtons, AgentStanding } from './agent-actions.tsx';
import { AgentRequest } from './agent-request.tsx';
import { programName } from './groups.ts';
import { SandboxMark } from './sandbox.tsx';

export function Cost({ usage: { costUsd, inputTokens, outputTokens } }: Pick<AgentJson, 'usage'>) {
  if (costUsd === null) return <Unknown what="Its cost" />;
  return (
    <span title={`${formatTokens(inputTokens)} tokens in, ${formatTokens(outputTokens)} out`}>
      {formatCost(costUsd)}
    </span>
  );
}

type Props = {
  agent: AgentJson;
  /** How many agents its batch has. */
  attempts: number;
  /** The name of the agent's repository, if the heading above the row doesn't give it. */
  repositoryLabel: string | undefined;
};

export function AgentRow({ agent, attempts, repositoryLabel }: Props) {
  const { id, name, repository, batch, request, detail, conflicts } = agent;
  const prompt = oneLine(agent.prompt);
  const host = agent.host && `on ${agent.host}`;
  return (
    <li class="fleet-row" aria-label={name}>
      <div class="fleet-name">
        <a class="truncate" href={href('agent', id)}>
          {name}
        </a>
        <span class="truncate muted small">
          {[programName(agent), repositoryLabel, host].filter(Boolean).join(' · ')}
        </span>
      </div>
      <div class="fleet-status">
        <StatusBadge agent={agent} />
        {request && (
          <span class="muted small">
            <Since at={request.since} />
          </span>
        )}
      </div>
      <div class="fleet-task">
        <p class="truncate" title={prompt}>
          {prompt}
        </p>
        <p class="fleet-notes small">
          <SandboxMark agent={agent} />
          {detail && !request && (
            <span class={needsYou(agent) || !agent.reachable ? 'tone-bad' : 'tone-neutral'}>
              {oneLine(detail)}
            </span>
          )}
          {conflicts?.length ? (
            <a class="tone-bad" href={href('compare', repository, 'conflicts')}>
              <Icon name="branch" />
              Conflicts with {listed(conflicts, 3)}
            </a>
          ) : null}
          <AgentStanding agent={agent} />
          {attempts > 1 && (
            <a class="tone-neutral" href={href('compare', repository, batch)}>
              <Icon name="columns" />
              Compare {attempts} attempts
            </a>
          )}
          {agent.dev === 'up' && agent.url && (
            <a class="tone-neutral" href={agent.url} target="_blank" rel="noreferrer">
              <Icon name="external" />
              Open app
            </a>
          )}
          {agent.lead && (
            <a class="tone-neutral" href={href('conversations', agent.lead)}>
              <Icon name="chat" />
              Its lead
            </a>
          )}
        </p>
      </div>
      <div class="fleet-diff">
        <DiffSize added={agent.added} removed={agent.removed} />
      </div>
      <div class="fleet-cost">
        <Cost usage={agent.usage} />
      </div>
      <AgentButtons agent={agent} compact />
      <AgentRequest agent={agent} />
    </li>
  );
}
