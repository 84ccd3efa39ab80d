import { listed } from '../../../base/text/words.ts';
import type { KnownChecks } from '../../../fleet/basis/known-checks.ts';
import type { CheckResult } from '../../../fleet/checks/result.ts';
import type { Attempt } from '../../../fleet/compare/compare.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { oneLine, visible } from '../../../ui/escape.ts';
import { useCurrent } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { Empty, Loading } from '../ui/empty.tsx';
import { Notice, ProblemNotice } from '../ui/notice.tsx';
import { useCall } from '../ui/use-call.ts';
import { CheckResults } from './check-results.tsx';
import { Outdated } from './outdated.tsx';
import { findingsOf } from './still-holding.ts';

function whyNotRun({ conflicts, isEmpty, target }: KnownChecks): string | undefined {
  if (conflicts.length > 0)
    return `The work conflicts with ${target} in ${listed(conflicts)}, so it can't be checked.`;
  return isEmpty ? `The work adds nothing to ${target}, so there is nothing to check.` : undefined;
}

/** The page's own run says more than a stored result, but one that contradicts it is from a later command. */
function latestResults(stored: CheckResult[] | null, attempt: Attempt | undefined): CheckResult[] {
  const own = attempt?.checks ?? [];
  return stored?.some(({ passed }, n) => passed !== own[n]?.passed) ? stored : own;
}

export function AgentChecks({ agent: { id, name, repository } }: { agent: AgentJson }) {
  const { value: known, problem } = useCurrent('checks', repository, { name: id });
  const { run, busy } = useCall();
  if (!known) return problem ? <ProblemNotice problem={problem} /> : <Loading />;
  const { checks, target, judgement, progress } = known;
  if (checks.length === 0) {
    return (
      <Empty icon="check" title="No checks">
        <p>
          Add one to muster.yaml, such as <code>check: npm test</code>, and its output shows here.
        </p>
      </Empty>
    );
  }

  const isRunning = busy || progress !== undefined;
  const [judged] = judgement?.attempts ?? [];
  const attempt = findingsOf(judgement, id);
  const reason = whyNotRun(known);
  const results = reason ? [] : latestResults(known.results, attempt);
  const flags = attempt?.flags ?? known.flags;
  const failure = known.problem ?? attempt?.problem;
  return (
    <div class="stack">
      <div class="row">
        <Button
          kind="primary"
          icon="play"
          busy={isRunning}
          onClick={() => run('runChecks', repository, { name: id })}
        >
          {isRunning ? 'Running…' : 'Run the checks'}
        </Button>
        <span class="muted small">In a throwaway copy of the work, on top of {oneLine(target)}.</span>
      </div>
      {failure && <ProblemNotice problem={failure} />}
      {reason && <Notice tone="warn">{visible(reason)}</Notice>}
      {flags.length > 0 && (
        <Notice tone="warn">
          {name} {oneLine(listed(flags))}.
        </Notice>
      )}
      {judgement && !attempt && results.length === 0 && (
        <Outdated what="run" {...judgement}>
          {judged?.checks.length ? <CheckResults checks={judged.checks} /> : undefined}
        </Outdated>
      )}
      <CheckResults checks={results} />
      {results.length === 0 && !reason && !isRunning && (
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
