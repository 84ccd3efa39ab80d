import { useState } from 'preact/hooks';
import { count, listed } from '../../../base/text/words.ts';
import { oneLine } from '../../../ui/escape.ts';
import type { TaskRow } from '../../api/tasks.ts';
import { reportKills } from '../fleet/reports.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Checkbox } from '../ui/fields.tsx';
import { toast } from '../ui/toasts.tsx';
import { useCall } from '../ui/use-call.ts';
import { STATES } from './states.ts';

type Props = { repository: string; task: TaskRow; close(): void };

const agentsOf = ({ attempts }: TaskRow) => attempts.filter(({ present }) => present).map(({ name }) => name);

/** Gives the function that retries or cancels the task, and closes the dialog if that worked. */
function useChange({ repository, task, close }: Props) {
  const { run, busy, problem, fail } = useCall({ inline: true });
  async function change(name: 'retryTasks' | 'cancelTasks', options = {}) {
    const [result] = (await run(name, repository, { names: [task.id], ...options })) ?? [];
    if (!result) return;
    if (result.problem) return fail(result.problem);
    toast.done(`${task.id} is ${STATES[result.task.state].word}. ${reportKills(result.kills)}`.trim());
    close();
  }
  return { change, busy, problem };
}

export function RetryDialog(props: Props) {
  const { task, close } = props;
  const [fresh, setFresh] = useState(false);
  const { change, busy, problem } = useChange(props);
  const agents = agentsOf(task);
  return (
    <Dialog
      title={`Retry ${task.id}`}
      onClose={close}
      problem={problem}
      submit={{ label: 'Retry', run: () => change('retryTasks', { fresh }), busy }}
    >
      <p>{oneLine(task.title)}</p>
      <p class="muted">
        {task.land && agents.length > 0
          ? 'Finished work gets another try at landing. If there is none, the'
          : 'The'}{' '}
        task is queued for new agents
        {agents.length > 0 && ', and the old ones are killed, with their work saved'}.
      </p>
      {agents.length > 0 && (
        <Checkbox
          label={`Kill ${listed(agents, 3)} in any case, and start again`}
          value={fresh}
          onChange={setFresh}
        />
      )}
    </Dialog>
  );
}

export function StartNowDialog(props: Props) {
  const { task, close } = props;
  const { change, busy, problem } = useChange(props);
  return (
    <Dialog
      title={`Let ${task.id} go ahead?`}
      onClose={close}
      problem={problem}
      submit={{ label: 'Go ahead', run: () => change('retryTasks', { now: true }), busy }}
    >
      <p>{oneLine(task.title)}</p>
      <p class="muted">
        It starts as soon as there is room, without the work of the tasks that it comes after, and whatever
        has been spent.
      </p>
    </Dialog>
  );
}

export function CancelDialog(props: Props & { followers: number }) {
  const { task, followers, close } = props;
  const { change, busy, problem } = useChange(props);
  const agents = agentsOf(task);
  return (
    <Dialog
      title={`Cancel ${task.id}?`}
      onClose={close}
      problem={problem}
      submit={{ label: 'Give the task up', run: () => change('cancelTasks'), busy, danger: true }}
    >
      <p>{oneLine(task.title)}</p>
      <p class="muted">
        {agents.length > 0 && `This kills ${listed(agents, 3)}, and saves the work. `}
        {followers > 0 && `${count(followers, 'task comes', 'tasks come')} after it, and will stay blocked. `}
        Retry brings it back.
      </p>
    </Dialog>
  );
}
