/** This folder is the page that lists the agents, with the dialogs that start them and act on them. */
import { useState } from 'preact/hooks';
import { count } from '../../../base/text/words.ts';
import { totalUsage } from '../../../fleet/list/usage-total.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { formatCost } from '../../../ui/usage.ts';
import { Button } from '../ui/button.tsx';
import { openDialog } from '../ui/dialog.tsx';
import { Empty } from '../ui/empty.tsx';
import { Icon } from '../ui/icon.tsx';
import { useSteadyList } from '../ui/use-steady-list.ts';
import { AgentRow } from './agent-row.tsx';
import { AutoButton } from './auto-dialog.tsx';
import { batchOf, groupAgents, matches, repositoriesOf, repositoryName } from './groups.ts';
import { HistoryDialog } from './history-dialog.tsx';
import { NoFleetYet } from './no-fleet-yet.tsx';
import { StartButton } from './start-dialog.tsx';
import { TrustNotice } from './trust-notice.tsx';
import { useFleet } from './use-fleet.ts';
import { useFleetKeys } from './use-keys.ts';

const KEYS = {
  'j k': 'move',
  Enter: 'open',
  s: 'send',
  c: 'checkpoint',
  x: 'kill',
  n: 'start',
  h: 'history',
  a: 'auto',
  '/': 'filter',
};

/** Each costs a subscription. The notice of any further repository shows on its agents' own pages. */
const MAX_TRUST_NOTICES = 12;

function summarise(agents: AgentJson[]): string {
  const { costUsd, unknown } = totalUsage(agents);
  const running = agents.filter(({ status }) => status === 'running').length;
  const cost =
    costUsd === null
      ? 'cost unknown'
      : `${formatCost(costUsd)}${unknown.cost > 0 ? ` (cost unknown for ${unknown.cost})` : ''}`;
  return [count(agents.length, 'agent'), running > 0 && `${running} running`, cost]
    .filter(Boolean)
    .join(' · ');
}

/** Headings and rows are in one flat list, so that an agent that changes group keeps its row, and with it the focus. */
function AgentList({ all, shown }: { all: AgentJson[]; shown: AgentJson[] }) {
  const list = useSteadyList<HTMLUListElement>();
  const repositories = repositoriesOf(all);
  return (
    <ul class="card fleet-list" aria-label="Agents" ref={list}>
      {groupAgents(shown).flatMap(({ repository, agents }) => [
        <li key={repository ?? 'needy'} class={repository ? 'fleet-group' : 'fleet-group needy'}>
          <h2 title={repository}>
            <Icon name={repository ? 'folder' : 'alert'} />
            <span class="truncate">
              {repository ? repositoryName(repository, repositories) : 'Needs you'}
            </span>
            <span class="muted">{agents.length}</span>
          </h2>
          <span class="fleet-diff" aria-hidden="true">
            Diff
          </span>
          <span class="fleet-cost" aria-hidden="true">
            Cost
          </span>
        </li>,
        ...agents.map((agent) => (
          <AgentRow
            key={agent.id}
            agent={agent}
            attempts={batchOf(all, agent).length}
            repositoryLabel={
              repository || repositories.length < 2
                ? undefined
                : repositoryName(agent.repository, repositories)
            }
          />
        )),
      ])}
    </ul>
  );
}

export function FleetPage() {
  const { agents } = useFleet();
  const [filter, setFilter] = useState('');
  useFleetKeys();
  if (!agents) return <NoFleetYet />;
  const shown = agents.filter((agent) => matches(agent, filter));
  return (
    <div class="page">
      <div class="toolbar">
        <div>
          <h1>Fleet</h1>
          {agents.length > 0 && <p class="muted">{summarise(agents)}</p>}
        </div>
        {agents.length > 0 && (
          <input
            type="search"
            aria-label="Filter"
            placeholder="Filter"
            data-key="/"
            value={filter}
            onInput={(event) => setFilter(event.currentTarget.value)}
          />
        )}
        <Button
          icon="history"
          data-key="h"
          onClick={() => openDialog((close) => <HistoryDialog close={close} />)}
        >
          History
        </Button>
        <AutoButton />
        <StartButton />
      </div>
      {agents.length === 0 ? (
        <div class="card">
          <Empty icon="fleet" title="No agents yet">
            <p>
              Each agent works on a branch and in a folder of its own. Start several on one task, and land the
              best attempt. Those that you start in a terminal show here too:
            </p>
            <code>muster prompt --agents=claude:2 "Fix the flaky test"</code>
          </Empty>
        </div>
      ) : shown.length === 0 ? (
        <div class="card">
          <Empty icon="search" title="No agent matches">
            <p>The filter looks at names, programs, statuses, prompts, repositories and hosts.</p>
            <Button onClick={() => setFilter('')}>Clear the filter</Button>
          </Empty>
        </div>
      ) : (
        <>
          <AgentList key={filter} all={agents} shown={shown} />
          <p class="key-hints muted small">
            {Object.entries(KEYS).map(([keys, meaning]) => (
              <span key={keys}>
                {keys.split(' ').map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}{' '}
                {meaning}
              </span>
            ))}
          </p>
        </>
      )}
      {/* These stand below the list, so that one that appears moves no row under the pointer. */}
      {repositoriesOf(agents)
        .slice(0, MAX_TRUST_NOTICES)
        .map((repository) => (
          <TrustNotice key={repository} repository={repository} />
        ))}
    </div>
  );
}
