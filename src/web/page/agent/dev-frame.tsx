import { useState } from 'preact/hooks';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Empty, Loading } from '../ui/empty.tsx';
import { Icon } from '../ui/icon.tsx';
import './agent.css';

/**
 * The framed app keeps its own origin, without which its storage and requests would fail. That is safe because its
 * origin is never this page's, and this page refuses to be framed. The app may not navigate the top window, open
 * another window, or block this page with a dialog.
 */
const SANDBOX = 'allow-scripts allow-forms allow-same-origin';

const TONES: Record<NonNullable<AgentJson['dev']>, Tone> = { up: 'ok', starting: 'accent', down: 'bad' };

export function DevFrame({ agent }: { agent: AgentJson }) {
  const [loads, setLoads] = useState(0);
  const { name, url, dev, port } = agent;
  if (!url || !dev) {
    return (
      <Empty icon="globe" title="No dev server">
        <p>
          Set <code>devCommand</code> in muster.yaml, and each new agent runs the app on a port of its own.
        </p>
      </Empty>
    );
  }
  return (
    <div class="card dev-frame">
      <div class="row pane-bar">
        <Badge tone={TONES[dev]}>{dev}</Badge>
        <code class="truncate">{url}</code>
        <span class="push" />
        <Button
          kind="quiet"
          small
          icon="refresh"
          label="Reload the app"
          onClick={() => setLoads(loads + 1)}
        />
        <a
          class="button quiet compact square"
          href={url}
          target="_blank"
          rel="noopener noreferrer"
          title="Open in a new tab"
          aria-label="Open in a new tab"
        >
          <Icon name="external" />
        </a>
      </div>
      {dev === 'up' && <iframe key={loads} title={`${name}'s app`} src={url} sandbox={SANDBOX} />}
      {dev === 'starting' && <Loading>Waiting for port {port} to answer…</Loading>}
      {dev === 'down' && (
        <Empty icon="globe" title="The dev server is not running">
          <p>
            {agent.status === 'stopped' ? `It starts again when ${name} is resumed.` : 'Its log may say why.'}
          </p>
        </Empty>
      )}
    </div>
  );
}
