import { useEffect, useState } from 'preact/hooks';
import type { Problem } from '../../../base/error.ts';
import { listed } from '../../../base/words.ts';
import type { KnownChecks } from '../../../fleet/changes/changed-files.ts';
import type { Attempt } from '../../../fleet/compare/compare.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { visible } from '../../../ui/escape.ts';
import { call, useTopic } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { Empty, Loading } from '../ui/empty.tsx';
import { Notice, ProblemNotice } from '../ui/notice.tsx';
import { createStore } from '../ui/store.ts';
import { CheckResults } from './check-results.tsx';

type Run = { isRunning: boolean; attempt?: Attempt | undefined; problem?: Problem | undefined };

/** Holds each agent's run by its id, so that the run goes on and keeps its result while another tab is shown. */
const runs = createStore<Record<string, Run>>({});

async function runChecks({ id, repository }: AgentJson): Promise<void> {
  const set = (run: Run) => runs.set({ ...runs.get(), [id]: run });
  set({ ...runs.get()[id], isRunning: true, problem: undefined });
  const reply = await call('compare', repository, { names: [id], cache: false });
  const [attempt] = 'result' in reply ? reply.result : [];
  set({ isRunning: false, attempt, problem: 'problem' in reply ? reply.problem : attempt?.problem });
}

function whyNotRun({ outcome, conflicts }: Attempt, target: string): string | undefined {
  if (outcome === 'conflict')
    return `The work conflicts with ${target} in ${listed(conflicts)}, so nothing was run.`;
  return outcome === 'empty' ? `The work adds nothing to ${target}, so nothing was run.` : undefined;
}

export function AgentChecks({ agent }: { agent: AgentJson }) {
  const { id, repository } = agent;
  const { isRunning = false, attempt, problem } = runs.use()[id] ?? {};
  const version = useTopic('changes', repository, { name: id, evenIfBulky: false }).value?.version;
  const [known, setKnown] = useState<{ result: KnownChecks } | { problem: Problem }>();
  useEffect(() => {
    let isCurrent = true;
    void call('knownChecks', repository, { name: id }).then((reply) => isCurrent && setKnown(reply));
    return () => {
      isCurrent = false;
    };
  }, [id, version, attempt]);
  if (!known) return <Loading />;
  if ('problem' in known) return <ProblemNotice problem={known.problem} />;

  const { checks, target, tree, results } = known.result;
  if (checks.length === 0) {
    return (
      <Empty icon="check" title="No checks">
        <p>
          Add one to muster.yaml, such as <code>check: npm test</code>, and its output shows here.
        </p>
      </Empty>
    );
  }
  const isFresh = attempt?.tree === tree;
  const reason = isFresh && whyNotRun(attempt, target);
  const shown = (isFresh ? attempt.checks : (results ?? attempt?.checks)) ?? [];
  return (
    <div class="stack">
      <div class="row">
        <Button kind="primary" icon="play" busy={isRunning} onClick={() => runChecks(agent)}>
          {isRunning ? 'Running…' : 'Run the checks'}
        </Button>
        <span class="muted small">In a throwaway copy of the work, on top of {target}.</span>
      </div>
      {problem && <ProblemNotice problem={problem} />}
      {reason && <Notice tone="warn">{visible(reason)}</Notice>}
      {isFresh && attempt.flags.length > 0 && (
        <Notice tone="warn">{visible(attempt.flags.join('\n'))}</Notice>
      )}
      {!isFresh && !results && shown.length > 0 && (
        <Notice tone="warn">The work or {target} has changed since these ran.</Notice>
      )}
      <CheckResults checks={shown} />
      {shown.length === 0 && !reason && !isRunning && (
        <Empty icon="check" title="Not checked yet">
          <p>
            No result is known for the work as it stands. To be run:{' '}
            <code>{visible(checks.map(({ command }) => command).join('; '))}</code>
          </p>
        </Empty>
      )}
    </div>
  );
}
