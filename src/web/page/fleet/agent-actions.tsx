import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { Button } from '../ui/button.tsx';
import { openDialog } from '../ui/dialog.tsx';
import { toast } from '../ui/toasts.tsx';
import { useCall } from '../ui/use-call.ts';
import { CheckpointDialog, ForkDialog, KillDialog, SendDialog, SyncDialog } from './agent-dialogs.tsx';

/** Says how the agent stands to its base. If it is behind, that is a button which syncs it. */
export function AgentStanding({ agent }: { agent: AgentJson }) {
  const { name, landed, unfinished, behind } = agent;
  if (landed) return <span class="tone-ok">Landed</span>;
  if (unfinished) return <span class="tone-warn">In the middle of a {unfinished}</span>;
  if (!behind) return null;
  const open = () => openDialog((close) => <SyncDialog agent={agent} close={close} />);
  return (
    <Button kind="quiet" small icon="refresh" label={`Sync ${name}, ${behind} behind`} onClick={open}>
      {behind} behind
    </Button>
  );
}

/** The buttons that act on one agent. With `compact` they show only their icons. */
export function AgentButtons({ agent, compact = false }: { agent: AgentJson; compact?: boolean }) {
  const { id, name, repository, status } = agent;
  const { run, busy, fail } = useCall();
  const isOver = status === 'stopped' || status === 'exited';
  const labelled = (word: string) =>
    compact ? ({ kind: 'quiet', small: true, label: `${word} ${name}` } as const) : { children: word };
  const opens = (Content: typeof SendDialog) => () =>
    openDialog((close) => <Content agent={agent} close={close} />);

  async function stop() {
    const [result] = (await run('stop', repository, { names: [id] })) ?? [];
    if (result?.problem) fail(result.problem);
    else if (result) toast.done(`Stopped ${name}. Its work stays.`);
  }
  async function resume() {
    const [result] = (await run('resume', repository, { names: [id] })) ?? [];
    if (result?.problem) fail(result.problem);
    else if (result?.resumed) toast.done(`Resumed ${name}.`);
    else if (result) toast.warn(`${name} was not stopped, so nothing was resumed.`);
  }

  return (
    <div class="row agent-buttons">
      <Button
        icon="send"
        {...labelled(compact ? 'Send to' : 'Send')}
        data-key="s"
        onClick={opens(SendDialog)}
      />
      <Button icon="land" {...labelled('Checkpoint')} data-key="c" onClick={opens(CheckpointDialog)} />
      {!compact && !agent.host && (
        <Button icon="branch" onClick={opens(ForkDialog)}>
          Fork
        </Button>
      )}
      <Button
        icon={isOver ? 'play' : 'stop'}
        {...labelled(isOver ? 'Resume' : 'Stop')}
        busy={busy}
        onClick={isOver ? resume : stop}
      />
      <Button icon="trash" {...labelled('Kill')} data-key="x" onClick={opens(KillDialog)} />
    </div>
  );
}
