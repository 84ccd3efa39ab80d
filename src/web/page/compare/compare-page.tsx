/** This folder is the page that compares a batch's attempts, picks one, and forecasts conflicts. */
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { oneLine } from '../../../ui/escape.ts';
import { batchOf, repositoriesOf, repositoryName } from '../fleet/groups.ts';
import { NoFleetYet } from '../fleet/no-fleet-yet.tsx';
import { StartButton } from '../fleet/start-dialog.tsx';
import { useFleet } from '../fleet/use-fleet.ts';
import { href, navigate, redirect, useRoute } from '../route.ts';
import { Empty } from '../ui/empty.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { Batch } from './batch.tsx';
import { Forecast } from './forecast.tsx';
import './compare.css';

/** This word, where the address would name a batch, selects the Conflicts tab. */
const FORECAST = 'conflicts';
const MAX_OPTION_CHARS = 60;

/** Groups the agents by batch, the newest batch first. */
function batchesOf(agents: AgentJson[]): AgentJson[][] {
  const batches = new Map<string, AgentJson[]>();
  for (const agent of agents.toSorted((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt))) {
    const key = href(agent.repository, agent.batch);
    if (!batches.has(key)) batches.set(key, batchOf(agents, agent));
  }
  return [...batches.values()];
}

/** Gives an agent of the newest batch that has several attempts, or else of the newest batch. */
function likeliest(agents: AgentJson[]): AgentJson | undefined {
  const batches = batchesOf(agents);
  return (batches.find(({ length }) => length > 1) ?? batches[0])?.[0];
}

function labelOf({ prompt, name }: AgentJson): string {
  const text = oneLine(prompt) || name;
  return text.length > MAX_OPTION_CHARS ? `${text.slice(0, MAX_OPTION_CHARS)}…` : text;
}

function BatchSelect({
  agents,
  repository,
  batch,
}: {
  agents: AgentJson[];
  repository: string;
  batch: string;
}) {
  return (
    <select
      aria-label="Batch"
      value={batch}
      onChange={(event) => navigate('compare', repository, event.currentTarget.value)}
    >
      {!agents.some((agent) => agent.batch === batch) && <option value={batch}>Choose a batch</option>}
      {batchesOf(agents).map(
        ([first, ...rest]) =>
          first && (
            <option key={first.batch} value={first.batch}>
              {labelOf(first)} ({rest.length + 1})
            </option>
          ),
      )}
    </select>
  );
}

/** Shows `#/compare/REPOSITORY/BATCH[/PANE]`, or `#/compare/REPOSITORY/conflicts[/BATCH]` with the batch to return to. */
export function ComparePage() {
  const { agents } = useFleet();
  const [, repository, batch, pane] = useRoute();
  if (!agents) return <NoFleetYet />;
  const here = agents.filter((agent) => !repository || agent.repository === repository);
  const first = likeliest(here);
  if (!repository || !batch) {
    // The batch is written into the address, so that a newer one can't replace it while the user is reading.
    if (first) redirect('compare', first.repository, first.batch);
    return (
      <div class="page">
        <h1>Compare</h1>
        <div class="card">
          <Empty icon="columns" title="Nothing to compare yet">
            <p>
              Give one task to several agents. Their attempts show here side by side, and you pick the one
              that lands.
            </p>
            <StartButton />
          </Empty>
        </div>
      </div>
    );
  }

  const isForecast = batch === FORECAST;
  const repositories = [...new Set([...repositoriesOf(agents), repository])];
  const chosen = isForecast ? (pane ?? first?.batch) : batch;
  const withBatch = chosen ? [chosen] : [];
  const tabs = [
    { id: 'attempts', label: 'Attempts', href: href('compare', repository, ...withBatch) },
    { id: FORECAST, label: 'Conflicts', href: href('compare', repository, FORECAST, ...withBatch) },
  ];
  return (
    <div class="page wide compare">
      <div class="toolbar">
        <h1>Compare</h1>
        {repositories.length > 1 && (
          <select
            aria-label="Repository"
            value={repository}
            onChange={(event) =>
              navigate('compare', event.currentTarget.value, ...(isForecast ? [FORECAST] : []))
            }
          >
            {repositories.map((each) => (
              <option key={each} value={each}>
                {repositoryName(each, repositories)}
              </option>
            ))}
          </select>
        )}
        {!isForecast && <BatchSelect agents={here} repository={repository} batch={batch} />}
      </div>
      <Tabs label="Compare" tabs={tabs} current={isForecast ? FORECAST : 'attempts'} />
      {isForecast ? (
        <Forecast repository={repository} agents={here} />
      ) : (
        <Batch
          key={href(repository, batch)}
          repository={repository}
          batch={batch}
          pane={pane}
          agents={batchOf(here, { repository, batch })}
        />
      )}
    </div>
  );
}
