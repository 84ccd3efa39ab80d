import { count, listed } from '../../../base/text/words.ts';
import type { ConflictReport } from '../../../fleet/conflicts/conflicts.ts';
import type { Conflict } from '../../../fleet/conflicts/trial-merges.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { oneLine } from '../../../ui/escape.ts';
import { useCurrent } from '../api.ts';
import { href } from '../route.ts';
import { Empty, Loading } from '../ui/empty.tsx';
import { ProblemNotice } from '../ui/notice.tsx';

function Cell({ tone, mark, meaning }: { tone: string; mark: string | number; meaning: string }) {
  return (
    <td class={`tone-${tone}`} title={meaning}>
      <span aria-hidden="true">{mark}</span>
      <span class="sr-only">{meaning}</span>
    </td>
  );
}

type MatrixProps = { report: Omit<ConflictReport, 'merges'>; branch: string; agents: AgentJson[] };

function Matrix({ report: { conflicts, problems }, branch, agents }: MatrixProps) {
  const keyOf = (a: string, b: string | undefined) => JSON.stringify(b === undefined ? [a] : [a, b].sort());
  const found = new Map(conflicts.map((each) => [keyOf(each.a, each.target ? undefined : each.b), each]));
  const isUnread = (agent: AgentJson | undefined) => agent && Object.hasOwn(problems, agent.name);

  /** Draws the cell for two agents, or with no `other` for the agent and the branch. */
  function cell(agent: AgentJson, other?: AgentJson) {
    const key = other?.id;
    const conflict = found.get(keyOf(agent.name, other?.name));
    if (agent === other) return <td key={key} />;
    if (conflict)
      return (
        <Cell
          key={key}
          tone="bad"
          mark={conflict.files.length}
          meaning={`Conflict in ${oneLine(listed(conflict.files, 5))}`}
        />
      );
    if (agent.batch === other?.batch)
      return <Cell key={key} tone="neutral" mark="–" meaning="Attempts at one task" />;
    if (isUnread(agent) || isUnread(other))
      return <Cell key={key} tone="warn" mark="?" meaning="Not known" />;
    return <Cell key={key} tone="ok" mark="✓" meaning="No conflict" />;
  }
  return (
    <div class="card matrix">
      <table aria-label="Conflict forecast">
        <thead>
          <tr>
            <td />
            <th scope="col">{oneLine(branch)}</th>
            {agents.map(({ id, name }) => (
              <th key={id} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {agents.map((agent) => (
            <tr key={agent.id}>
              <th scope="row">
                <a href={href('agent', agent.id, 'diff')}>{agent.name}</a>
              </th>
              {cell(agent)}
              {agents.map((other) => cell(agent, other))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Details({ conflicts }: { conflicts: Conflict[] }) {
  return (
    <section class="stack">
      <h2>{conflicts.length > 0 ? count(conflicts.length, 'conflict') : 'No conflicts found'}</h2>
      {conflicts.map(({ a, b, files, target }) => (
        <p key={`${a} ${b} ${target}`}>
          {a} and {target && 'the branch '}
          {b}, in <code>{oneLine(listed(files))}</code>
        </p>
      ))}
    </section>
  );
}

/** Shows which agents of one repository would conflict. The server tries the merges again after each change. */
export function Forecast({ repository, agents }: { repository: string; agents: AgentJson[] }) {
  const { value: report, problem } = useCurrent('conflicts', repository, undefined);
  const branch = useCurrent('branch', repository, undefined).value ?? 'your branch';
  if (!report) return problem ? <ProblemNotice problem={problem} /> : <Loading>Trying the merges…</Loading>;
  const names = new Set([...report.order.flat(), ...Object.keys(report.problems)]);
  if (names.size === 0)
    return (
      <Empty icon="branch" title="No work to land yet">
        <p>
          Once agents change files, this shows whose work would conflict with your branch and with each
          other's, committed or not.
        </p>
      </Empty>
    );
  return (
    <div class="forecast">
      <div class="stack">
        <Matrix report={report} branch={branch} agents={agents.filter(({ name }) => names.has(name))} />
        <p class="muted small">
          A number counts the files in conflict. ✓ merges cleanly. – is two attempts at one task, which are
          not merged. Agents with no work are left out.
        </p>
      </div>
      <div class="stack">
        {Object.entries(report.problems).map(([name, each]) => (
          <ProblemNotice key={name} problem={{ ...each, message: `${name}: ${each.message}` }} />
        ))}
        <Details conflicts={report.conflicts} />
        {report.order.length > 1 && (
          <section class="stack">
            <h2>Suggested landing order</h2>
            <ol>
              {report.order.map((attempts) => (
                <li key={attempts[0]}>{attempts.join(' or ')}</li>
              ))}
            </ol>
          </section>
        )}
      </div>
    </div>
  );
}
