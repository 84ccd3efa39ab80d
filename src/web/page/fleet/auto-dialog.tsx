import { useState } from 'preact/hooks';
import type { AutoMode } from '../../../state/background-auto.ts';
import { Button } from '../ui/button.tsx';
import { Dialog, openDialog } from '../ui/dialog.tsx';
import { toast } from '../ui/toasts.tsx';
import { useCall } from '../ui/use-call.ts';
import { repositoryName } from './groups.ts';
import { useRepository } from './repository-field.tsx';
import { useFleet } from './use-fleet.ts';

const MODES: { mode: AutoMode; label: string; meaning: string }[] = [
  { mode: 'off', label: 'Off', meaning: 'Every request waits for you.' },
  { mode: 'strict', label: 'Strict', meaning: 'Approves only what one of your rules allows.' },
  {
    mode: 'on',
    label: 'On',
    meaning: 'Approves all but what your rules or the defaults deny or keep for you.',
  },
];

export function AutoButton() {
  const isOn = useFleet().auto.length > 0;
  return (
    <Button icon="bolt" data-key="a" onClick={() => openDialog((close) => <AutoDialog close={close} />)}>
      Auto: {isOn ? 'on' : 'off'}
    </Button>
  );
}

/** Switches `muster auto --background` for one repository. */
function AutoDialog({ close }: { close(): void }) {
  const { auto } = useFleet();
  const { repository, field, problem: unlisted } = useRepository();
  const [chosen, choose] = useState<AutoMode>();
  const { run, busy, problem } = useCall({ inline: true });
  const setting = auto.find((each) => each.repository === repository);
  const present = setting ? (setting.strict ? 'strict' : 'on') : 'off';
  const mode = chosen ?? present;
  const elsewhere = auto.filter((each) => each !== setting);

  async function apply() {
    const done = await (mode === 'off'
      ? run('autoOff', repository, {})
      : run('autoOn', repository, { strict: mode === 'strict' }));
    if (!done) return;
    toast.done(`Auto is ${mode} in ${repositoryName(repository ?? '', [])}.`);
    close();
  }
  return (
    <Dialog
      title="Answer requests automatically"
      onClose={close}
      problem={problem ?? unlisted}
      submit={{ label: 'Apply', run: apply, busy, disabled: !repository || chosen === undefined }}
    >
      <p class="muted">
        The background service answers for a repository's agents, present and future, also while this page is
        closed. Rules are not a sandbox. Its decisions: <code>muster auto --log</code>
      </p>
      {field}
      <fieldset class="field">
        <legend>Mode</legend>
        {MODES.map((each) => (
          <label key={each.mode} class="checkbox">
            <input type="radio" name="mode" checked={each.mode === mode} onChange={() => choose(each.mode)} />
            <span>
              {each.label}. <span class="muted">{each.meaning}</span>
            </span>
          </label>
        ))}
      </fieldset>
      {elsewhere.length > 0 && (
        <p class="row small">
          It is on in {elsewhere.map((each) => repositoryName(each.repository, [])).join(', ')}.
          <Button small onClick={async () => (await run('autoOff', undefined, { all: true })) && close()}>
            Turn it off everywhere
          </Button>
        </p>
      )}
    </Dialog>
  );
}
