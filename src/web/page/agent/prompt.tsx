import { useState } from 'preact/hooks';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { oneLine, visible } from '../../../ui/escape.ts';
import { useQuery } from '../ui/use-query.ts';

/** Shows an agent's prompt on one line. Opening it fetches the whole, of which the fleet has only the start. */
export function Prompt({ agent: { id, repository, prompt } }: { agent: AgentJson }) {
  const [isOpen, setOpen] = useState(false);
  const { value: whole } = useQuery('prompt', repository, { name: id }, '', isOpen);
  if (prompt === '') return null;
  return (
    <details class="agent-task" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="truncate muted">{oneLine(prompt)}</summary>
      <p class="output">{visible(whole ?? prompt)}</p>
    </details>
  );
}
