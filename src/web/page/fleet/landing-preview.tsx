import { listed } from '../../../base/text/words.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { oneLine } from '../../../ui/escape.ts';
import { useCurrent } from '../api.ts';
import { Notice } from '../ui/notice.tsx';
import { TrustNotice } from './trust-notice.tsx';

/**
 * Gives what a person should know before an agent's work lands, kept current. A dialog passes `into` on, so that the
 * work lands on the branch that it names or not at all. `knownFlags` are those that the dialog has from elsewhere.
 */
export function useLandingPreview({ id, name, repository }: AgentJson, knownFlags: readonly string[] = []) {
  const branch = useCurrent('branch', repository, undefined);
  const known = useCurrent('checks', repository, { name: id }).value;
  const into = branch.value ?? undefined;
  const flags = [...new Set([...knownFlags, ...(known?.flags ?? [])])];
  const warnings = (
    <>
      <TrustNotice repository={repository} />
      {branch.value === null && (
        <Notice tone="warn">Your checkout is on no branch, so nothing can land.</Notice>
      )}
      {flags.length > 0 && (
        <Notice tone="warn">
          {name} {oneLine(listed(flags))}.
        </Notice>
      )}
      {known && known.conflicts.length > 0 && (
        <Notice tone="warn">
          Its work conflicts with {oneLine(known.target)} in {oneLine(listed(known.conflicts, 5))}.
        </Notice>
      )}
    </>
  );
  const branchName = into ? <b>{oneLine(into)}</b> : 'your branch';
  return { into, branchName, flags, warnings, problem: branch.problem };
}
