/** This folder is the page of one agent, with tabs for its terminal, its diff, its dev server and its checks. */
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { oneLine } from '../../../ui/escape.ts';
import { formatCost } from '../../../ui/usage.ts';
import { AgentButtons, AgentStanding } from '../fleet/agent-actions.tsx';
import { AgentRequest } from '../fleet/agent-request.tsx';
import { SandboxMark } from '../fleet/sandbox.tsx';
import { TrustNotice } from '../fleet/trust-notice.tsx';
import { href } from '../route.ts';
import { DiffSize, StatusBadge } from '../ui/badge.tsx';
import { Icon } from '../ui/icon.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { AgentChecks } from './checks.tsx';
import { DevFrame } from './dev-frame.tsx';
import { AgentDiff } from './diff.tsx';
import { Log } from './log.tsx';
import { Prompt } from './prompt.tsx';
import { AgentTerminal } from './terminal.tsx';

function AgentApp({ agent }: { agent: AgentJson }) {
  return (
    <div class="stack agent-app">
      <DevFrame agent={agent} />
      {agent.dev && agent.status !== 'queued' && (
        <section class="card">
          <h2 class="row pane-bar">Log</h2>
          <Log agent={agent} dev />
        </section>
      )}
    </div>
  );
}

const TABS = [
  { id: 'terminal', label: 'Terminal', icon: 'terminal', Content: AgentTerminal },
  { id: 'diff', label: 'Diff', icon: 'file', Content: AgentDiff },
  { id: 'app', label: 'App', icon: 'globe', Content: AgentApp },
  { id: 'checks', label: 'Checks', icon: 'check', Content: AgentChecks },
] as const;

function Heading({ agent }: { agent: AgentJson }) {
  const { name, program, host, base, detail, conflicts, usage } = agent;
  return (
    <header class="stack agent-heading">
      <div class="row">
        <a class="button quiet square" href={href()} title="Back to the fleet" aria-label="Back to the fleet">
          <Icon name="back" />
        </a>
        <h1>{name}</h1>
        <StatusBadge agent={agent} />
        <SandboxMark agent={agent} />
        <DiffSize {...agent} />
        <span class="muted small">
          {oneLine(program)}
          {host && ` on ${host}`}, from {oneLine(base)}
          {usage.costUsd !== null && `, ${formatCost(usage.costUsd)}`}
        </span>
        <AgentStanding agent={agent} />
        <div class="push">
          <AgentButtons agent={agent} />
        </div>
      </div>
      <Prompt agent={agent} />
      {detail && <p class="muted small">{oneLine(detail)}</p>}
      {Boolean(conflicts?.length) && (
        <p class="agent-clash small">Conflicts with {oneLine(conflicts?.join(', ') ?? '')}</p>
      )}
      <TrustNotice repository={agent.repository} />
      <AgentRequest agent={agent} />
    </header>
  );
}

export function AgentPage({ agent, tab }: { agent: AgentJson; tab: string | undefined }) {
  const { id, Content } = TABS.find((each) => each.id === tab) ?? TABS[0];
  const tabs = TABS.map((each) => ({ ...each, href: href('agent', agent.id, each.id) }));
  return (
    <div class="page agent-page" data-tab={id}>
      <Heading agent={agent} />
      <Tabs label={`Views of ${agent.name}`} tabs={tabs} current={id} />
      <Content agent={agent} />
    </div>
  );
}
