import { useState } from 'preact/hooks';
import type { CheckResult } from '../../../fleet/checks/run-checks.ts';
import { oneLine } from '../../../ui/escape.ts';
import { Badge } from '../ui/badge.tsx';
import { Icon } from '../ui/icon.tsx';
import { Output } from './output.tsx';

function verdict({ passed, timedOut, exitCode, inconclusive }: CheckResult): string {
  if (passed) return 'passed';
  if (inconclusive) return `unknown: ${oneLine(inconclusive)}`;
  return timedOut ? 'timed out' : exitCode === null ? 'killed' : `failed (${exitCode})`;
}

function Result({ check }: { check: CheckResult }) {
  const [isOpen, setOpen] = useState(!check.passed);
  return (
    <details
      class="card check-result"
      open={isOpen}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary class="row pane-bar">
        <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
        <strong>{oneLine(check.name)}</strong>
        <Badge tone={check.passed ? 'ok' : 'bad'}>{verdict(check)}</Badge>
        {check.cached && <Badge>cached</Badge>}
        <code class="truncate muted" title={check.command}>
          {oneLine(check.command)}
        </code>
        <span class="muted small">{(check.durationMs / 1000).toFixed(1)} s</span>
      </summary>
      {isOpen && <Output label={`Output of ${check.name}`} text={check.output} />}
    </details>
  );
}

/** Shows each check with the end of its output. A failed check starts open. */
export function CheckResults({ checks }: { checks: readonly CheckResult[] }) {
  return (
    <div class="stack">
      {checks.map((check) => (
        <Result key={`${check.name} ${check.passed}`} check={check} />
      ))}
    </div>
  );
}
