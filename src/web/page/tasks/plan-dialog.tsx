import { useState } from 'preact/hooks';
import { count } from '../../../base/text/words.ts';
import { reportFailedStarts } from '../fleet/reports.ts';
import { useRepository } from '../fleet/repository-field.tsx';
import { useSandboxChoice } from '../fleet/sandbox.tsx';
import { TrustNotice } from '../fleet/trust-notice.tsx';
import { navigate } from '../route.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Checkbox, TextField } from '../ui/fields.tsx';
import { toast } from '../ui/toasts.tsx';
import { useCall } from '../ui/use-call.ts';
import { useDraft } from '../ui/use-draft.ts';

/** Does what `muster prompt --tasks` does. */
export function PlanDialog({ initial, close }: { initial: string | undefined; close(): void }) {
  const { repository, field, problem: unlisted } = useRepository({ initial });
  const [plan, setPlan] = useDraft('plan');
  const [agents, setAgents] = useDraft('plan:agents');
  const [most, setMost] = useDraft('plan:most');
  const [land, setLand] = useState(false);
  const { sandbox, field: sandboxField } = useSandboxChoice();
  const { run, busy, problem, fail } = useCall({ inline: true });

  async function start() {
    if (!/^\s*([1-9]\d*)?\s*$/.test(most))
      return fail({
        kind: 'usage',
        message: `"${most}" is no number of agents.`,
        hint: 'write one such as 4',
      });
    const choices = {
      agents: agents.trim() || undefined,
      maxRunning: Number(most) || undefined,
      land,
      sandbox,
    };
    const added = await run('startPlan', repository, { plan: plan.trim(), ...choices });
    if (!added || !repository) return;
    const known = added.skipped.length > 0 ? `, and skipped ${added.skipped.length} that it had` : '';
    toast.done(`Added ${count(added.tasks.length, 'task')} to the backlog${known}.`);
    reportFailedStarts(added.failures);
    close();
    navigate('tasks', repository);
  }
  return (
    <Dialog
      title="Run a plan"
      onClose={close}
      problem={problem ?? unlisted}
      submit={{ label: land ? 'Run and land' : 'Run', run: start, busy, disabled: !plan.trim() }}
    >
      {field}
      {repository && <TrustNotice repository={repository} />}
      <TextField
        label="Plan"
        value={plan}
        onChange={setPlan}
        placeholder="A file or folder, such as plan.md"
      />
      <div class="start-options">
        <TextField
          label="Programs for each task"
          value={agents}
          onChange={setAgents}
          placeholder="As config says"
        />
        <TextField label="Most agents at work" value={most} onChange={setMost} placeholder="As config says" />
      </div>
      {sandboxField}
      <Checkbox label="Check and land each task when it finishes" value={land} onChange={setLand} />
    </Dialog>
  );
}
