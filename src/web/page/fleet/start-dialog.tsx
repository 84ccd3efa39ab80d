import { useState } from 'preact/hooks';
import { count, listed } from '../../../base/text/words.ts';
import { type AgentCount, parseAgentCounts } from '../../../config/agents-spec.ts';
import { Button } from '../ui/button.tsx';
import { Dialog, openDialog } from '../ui/dialog.tsx';
import { Loading } from '../ui/empty.tsx';
import { TextArea, TextField } from '../ui/fields.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { toast } from '../ui/toasts.tsx';
import { useCall } from '../ui/use-call.ts';
import { useDraft } from '../ui/use-draft.ts';
import { useQuery } from '../ui/use-query.ts';
import { programName } from './groups.ts';
import { problemOfStart, reportFailedStarts } from './reports.ts';
import { useRepository } from './repository-field.tsx';
import { useSandboxChoice } from './sandbox.tsx';
import { TrustNotice } from './trust-notice.tsx';

export function StartButton() {
  return (
    <Button
      kind="primary"
      icon="plus"
      data-key="n"
      onClick={() => openDialog((close) => <StartDialog close={close} />)}
    >
      Start agents
    </Button>
  );
}

function Counts({
  programs,
  onChange,
}: {
  programs: AgentCount[];
  onChange(program: string, count: number): void;
}) {
  return (
    <fieldset class="field">
      <legend>Programs</legend>
      <div class="program-counts">
        {programs.map(({ program, count }) => (
          <label key={program} class={count > 0 ? 'chosen' : undefined}>
            <span class="truncate" title={program}>
              {program}
            </span>
            <input
              type="number"
              min={0}
              placeholder="0"
              value={count || ''}
              onInput={(event) =>
                onChange(program, Math.max(0, Math.floor(event.currentTarget.valueAsNumber || 0)))
              }
            />
          </label>
        ))}
      </div>
    </fieldset>
  );
}

/** Gives a field for choosing a host, if config has any, and the choice, which the browser tab remembers. */
function useHost(repository: string | undefined) {
  const [chosen, choose] = useDraft('start:host');
  const { value: hosts } = useQuery('hosts', repository, undefined, '', Boolean(repository));
  const host = hosts?.find((name) => name === chosen);
  const field = hosts?.[0] && (
    <label class="field">
      <span>Run on</span>
      <select value={host ?? ''} onChange={(event) => choose(event.currentTarget.value)}>
        <option value="">This machine</option>
        {hosts.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
  // A remembered host isn't known until the list arrives. Starting before that would run the agents on this machine.
  return { host, field, isKnown: hosts !== undefined || chosen === '' };
}

/** Gives the programs on offer with their counts, which the browser tab remembers for each repository. */
function useCounts(repository: string | undefined, offered: readonly AgentCount[] = []) {
  const [draft, setDraft] = useDraft(`start:counts:${repository}`);
  const chosen = new Map<string, number>(JSON.parse(draft || '[]'));
  return {
    programs: offered.map(({ program, count }) => ({ program, count: chosen.get(program) ?? count })),
    setCount: (program: string, count: number) => setDraft(JSON.stringify([...chosen.set(program, count)])),
  };
}

const MAX_LABEL_CHARS = 32;

/** Says what will start, as in "Start 2 claude and 1 codex", or only how many if that would be too long for a button. */
function describeStart(agents: string, host: string | undefined): string {
  const counts = parseAgentCounts(agents);
  if (!counts) return 'Start';
  const where = host ? ` on ${host}` : '';
  const each = listed(counts.map((wanted) => `${wanted.count} ${programName(wanted)}`)) + where;
  const total = counts.reduce((sum, wanted) => sum + wanted.count, 0);
  return `Start ${each.length > MAX_LABEL_CHARS ? count(total, 'agent') + where : each}`;
}

function StartDialog({ close }: { close(): void }) {
  const { repository, field, problem: unlisted } = useRepository();
  const offered = useQuery('programs', repository, undefined, '', Boolean(repository));
  const hostChoice = useHost(repository);
  const { sandbox, field: sandboxField } = useSandboxChoice();
  const [prompt, setPrompt] = useDraft('start');
  const [other, setOther] = useDraft('start:other');
  const [name, setName] = useDraft('start:name');
  const [model, setModel] = useDraft('start:model');
  const [base, setBase] = useDraft('start:base');
  const [hasOptions] = useState(Boolean(other || name || model || base));
  const { programs, setCount } = useCounts(repository, offered.value);
  const { run, busy, problem, fail } = useCall({ inline: true });

  const wanted = programs.filter((each) => each.count > 0).map((each) => `${each.program}:${each.count}`);
  const agents = [...wanted, other.trim()].filter(Boolean).join(',');
  const given = (text: string) => text.trim() || undefined;

  async function start() {
    const started = await run('start', repository, {
      prompt,
      agents,
      name: given(name),
      model: given(model),
      base: given(base),
      host: hostChoice.host,
      sandbox,
    });
    if (!started) return;
    const { failures } = started;
    if (started.agents.length === 0 && failures[0]) return fail(problemOfStart(failures[0]));
    const names = started.agents.map((agent) => agent.name);
    toast.done(`Started ${listed(names, 8)}${hostChoice.host ? ` on ${hostChoice.host}` : ''}.`);
    reportFailedStarts(failures);
    // After a failure the draft is kept, so that the user can try again.
    if (failures.length === 0) {
      setPrompt('', prompt);
      for (const clear of [setOther, setName, setModel, setBase]) clear('');
    }
    close();
  }

  const label = describeStart(agents, hostChoice.host);
  const disabled = !offered.value || !hostChoice.isKnown || !given(prompt) || agents === '';
  return (
    <Dialog
      title="Start agents"
      onClose={close}
      problem={problem ?? unlisted}
      submit={{ label, run: start, busy, disabled }}
    >
      {field}
      {repository && <TrustNotice repository={repository} />}
      {hostChoice.field}
      <TextArea
        label="Prompt"
        value={prompt}
        onChange={setPrompt}
        readOnly={busy}
        placeholder="Each agent makes its own attempt at this."
      />
      {offered.value ? (
        <Counts programs={programs} onChange={setCount} />
      ) : offered.problem ? (
        <ProblemNotice problem={offered.problem} />
      ) : (
        repository && <Loading />
      )}
      {hostChoice.host && (
        <p class="muted small">
          These are this machine's programs. For one that only {hostChoice.host} has, see More options.
        </p>
      )}
      {sandboxField}
      <details open={hasOptions}>
        <summary class="muted">More options</summary>
        <div class="start-options">
          <TextField label="Other programs" value={other} onChange={setOther} placeholder="./my-agent:2" />
          <TextField label="Name" value={name} onChange={setName} placeholder="Chosen for you" />
          <TextField label="Model" value={model} onChange={setModel} placeholder="The program's own" />
          <TextField label="Base" value={base} onChange={setBase} placeholder="Your current commit" />
        </div>
      </details>
    </Dialog>
  );
}
