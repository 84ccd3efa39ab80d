import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { Icon } from '../ui/icon.tsx';
import { useDraft } from '../ui/use-draft.ts';

export function SandboxMark({ agent }: { agent: Pick<AgentJson, 'sandboxed'> }) {
  if (!agent.sandboxed) return null;
  return (
    <span class="badge tone-neutral" title="It runs in a sandbox, and so does its code">
      <Icon name="shield" />
      sandbox
    </span>
  );
}

/** Gives the field for `--sandbox` and `--no-sandbox`, and the choice, which the browser tab remembers. */
export function useSandboxChoice() {
  const [chosen, choose] = useDraft('sandbox');
  const field = (
    <label class="field">
      <span>Sandbox</span>
      <select value={chosen} onChange={(event) => choose(event.currentTarget.value)}>
        <option value="">As config says</option>
        <option value="on">Run in a sandbox</option>
        <option value="off">Run without one</option>
      </select>
    </label>
  );
  return { sandbox: chosen === '' ? undefined : chosen === 'on', field };
}
