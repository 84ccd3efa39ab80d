import { useState } from 'preact/hooks';
import { describeSync } from '../../../base/text/sync-words.ts';
import type { AgentJson } from '../../../fleet/status/agent-json.ts';
import { oneLine } from '../../../ui/escape.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Checkbox, TextArea } from '../ui/fields.tsx';
import { toast } from '../ui/toasts.tsx';
import { useCall } from '../ui/use-call.ts';
import { useDraft } from '../ui/use-draft.ts';
import { useLandingFields } from './landing-fields.tsx';
import { useLandingPreview } from './landing-preview.tsx';
import { describeLanding, reportKills } from './reports.ts';
import { announce } from './undo-dialog.tsx';

type Props = { agent: AgentJson; close(): void };

export function SendDialog({ agent, close }: Props) {
  const [message, setMessage] = useDraft(`send:${agent.id}`);
  const { run, busy, problem } = useCall({ inline: true });
  async function send() {
    const sent = await run('send', agent.repository, { name: agent.id, message });
    if (!sent) return;
    toast.done(sent.confirmed ? `Sent to ${sent.name}, which has taken it.` : `Sent to ${sent.name}.`);
    setMessage('', message);
    close();
  }
  const submit = { label: 'Send', run: send, busy, disabled: !message.trim() };
  return (
    <Dialog title={`Send to ${agent.name}`} onClose={close} problem={problem} submit={submit}>
      <TextArea label="Message" value={message} onChange={setMessage} readOnly={busy} />
    </Dialog>
  );
}

export function CheckpointDialog({ agent, close }: Props) {
  const [kill, setKill] = useState(false);
  const { run, busy, problem } = useCall({ inline: true });
  const landing = useLandingFields(agent, busy);
  const { into, branchName, ...preview } = useLandingPreview(agent);
  async function land() {
    const landed = await run('checkpoint', agent.repository, { ...landing.input, into, kill });
    if (!landed) return;
    const text = `${describeLanding(landed)} ${reportKills(landed.kill ? [landed.kill] : [])}`;
    if (landed.outcome === 'landed' || landed.kill?.killed)
      void announce(text, agent.repository, 'checkpoint', agent.name);
    else toast.warn(text);
    if (landed.outcome === 'landed') landing.forget();
    close();
  }
  return (
    <Dialog
      title={`Checkpoint ${agent.name}`}
      onClose={close}
      problem={problem ?? preview.problem}
      submit={{ label: 'Land', run: land, busy, disabled: !into }}
    >
      <p class="muted">
        Its work, committed or not, lands on {branchName}, if it passes the repository's checks.
      </p>
      {preview.warnings}
      {landing.fields}
      <Checkbox label={`Kill ${agent.name} afterwards`} value={kill} onChange={setKill} />
    </Dialog>
  );
}

export function ForkDialog({ agent, close }: Props) {
  const [text, setText] = useDraft(`fork:${agent.id}`);
  const [conversation, setConversation] = useState(true);
  const { run, busy, problem, fail } = useCall({ inline: true });
  async function fork() {
    const prompt = text.trim() ? text : undefined;
    const forked = await run('fork', agent.repository, { name: agent.id, prompt, conversation });
    if (!forked) return;
    const [failure] = forked.failures;
    if (failure) return fail(failure.problem);
    const how = forked.continuing.length > 0 ? 'with its conversation' : 'in a new conversation';
    toast.done(`Forked ${agent.name}'s work as ${forked.agents[0]?.name}, ${how}.`);
    setText('', text);
    close();
  }
  return (
    <Dialog
      title={`Fork ${agent.name}`}
      onClose={close}
      problem={problem}
      submit={{ label: 'Fork', run: fork, busy }}
    >
      <p class="muted">
        Another attempt starts from its work as it stands. With no text, it carries on with the task.
      </p>
      <TextArea label="What the fork is to do" value={text} onChange={setText} readOnly={busy} />
      <Checkbox
        label="Go on from its conversation, if its program can"
        value={conversation}
        onChange={setConversation}
      />
    </Dialog>
  );
}

export function SyncDialog({ agent, close }: Props) {
  const [resolve, setResolve] = useState(false);
  const { run, busy, problem, fail } = useCall({ inline: true });
  async function sync() {
    const [result] = (await run('sync', agent.repository, { names: [agent.id], resolve })) ?? [];
    if (!result) return;
    if (result.problem) return fail(result.problem);
    if (result.outcome === 'synced')
      void announce(describeSync(result), agent.repository, 'sync', agent.name);
    else toast.done(describeSync(result));
    close();
  }
  return (
    <Dialog
      title={`Sync ${agent.name}`}
      onClose={close}
      problem={problem}
      submit={{ label: 'Sync', run: sync, busy }}
    >
      <p class="muted">
        It gains the new commits of <b>{oneLine(agent.base)}</b>, and keeps its uncommitted work.
      </p>
      <Checkbox
        label={`If they conflict with its work, have ${agent.name} resolve that`}
        value={resolve}
        onChange={setResolve}
      />
    </Dialog>
  );
}

export function KillDialog({ agent, close }: Props) {
  const { run, busy, problem, fail } = useCall({ inline: true });
  async function kill() {
    const [result] = (await run('kill', agent.repository, { names: [agent.id] })) ?? [];
    if (!result) return;
    if (!result.killed && result.problem) return fail(result.problem);
    void announce(reportKills([result]), agent.repository, 'kill', agent.name);
    close();
  }
  return (
    <Dialog
      title={`Kill ${agent.name}?`}
      onClose={close}
      problem={problem}
      submit={{ label: 'Kill', run: kill, busy, danger: true }}
    >
      <p>
        Its session and worktree are removed. Work that has not landed is saved first, and Undo brings the
        agent back, without the files that git ignores.
      </p>
    </Dialog>
  );
}
