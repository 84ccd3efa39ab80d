import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { useTopic } from '../api.ts';
import { Loading } from '../ui/empty.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { Output } from './output.tsx';

/** Shows what `muster logs` prints, kept current. */
export function Log({ agent, dev = false }: { agent: AgentJson; dev?: boolean }) {
  const { value, problem } = useTopic('log', agent.repository, { name: agent.id, dev });
  if (problem) return <ProblemNotice problem={problem} />;
  if (!value) return <Loading />;
  const earlier = `[${value.omitted} earlier lines: muster logs ${agent.name}${dev ? ' --dev' : ''}]\n`;
  return (
    <Output
      label={dev ? "The dev server's log" : 'Output'}
      text={(value.omitted ? earlier : '') + value.text}
    />
  );
}
