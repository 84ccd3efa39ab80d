import type { ComponentChildren } from 'preact';
import { statusLabel } from '../../../agents/outcome.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';

export type Tone = 'neutral' | 'accent' | 'ok' | 'warn' | 'bad';

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge tone-${tone}`}>{children}</span>;
}

const STATUS_TONES: Record<string, Tone> = {
  starting: 'accent',
  running: 'accent',
  waiting: 'warn',
  ready: 'ok',
  done: 'ok',
  finished: 'ok',
  failed: 'bad',
  interrupted: 'warn',
};

/** Gives the colour for the status of an agent, a conversation or a child agent. */
export const toneOf = (status: string): Tone => STATUS_TONES[status] ?? 'neutral';

export function StatusBadge({ agent }: { agent: Pick<AgentJson, 'status' | 'outcome' | 'exitCode'> }) {
  const { status, outcome } = agent;
  return (
    <Badge tone={toneOf(outcome === 'working' || outcome === 'needs-you' ? status : outcome)}>
      <span class="dot" data-status={status} />
      {statusLabel(agent)}
    </Badge>
  );
}

export function DiffSize({ added, removed }: { added: number | null; removed: number | null }) {
  if (added === null) return <Unknown what="The size of its work" />;
  if (added === 0 && removed === 0) return <span class="diff-size muted">+0 −0</span>;
  return (
    <span class="diff-size">
      <ins>+{added}</ins> <del>−{removed}</del>
    </span>
  );
}

export function Unknown({ what }: { what: string }) {
  return (
    <span class="muted" role="img" title={`${what} is not known`} aria-label={`${what} is not known`}>
      ?
    </span>
  );
}
