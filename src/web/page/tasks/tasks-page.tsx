/** This folder is the page that shows a repository's backlog as it runs, and retries and cancels its tasks. */
import { groupBy } from '../../../base/group.ts';
import { listed } from '../../../base/text/words.ts';
import { oneLine } from '../../../ui/escape.ts';
import type { TaskRow } from '../../api/tasks.ts';
import { useTopic } from '../api.ts';
import { repositoryName } from '../fleet/groups.ts';
import { useFleet } from '../fleet/use-fleet.ts';
import { navigate, redirect } from '../route.ts';
import { Button } from '../ui/button.tsx';
import { openDialog } from '../ui/dialog.tsx';
import { Empty, Loading } from '../ui/empty.tsx';
import { ProblemNotice } from '../ui/notice.tsx';
import { Since } from '../ui/since.tsx';
import { useQuery } from '../ui/use-query.ts';
import { PlanDialog } from './plan-dialog.tsx';
import { STATES } from './states.ts';
import { TaskItem } from './task-item.tsx';
import './tasks.css';

function NoTasks() {
  return (
    <div class="card">
      <Empty icon="check" title="No tasks yet">
        <p>Give muster a plan, and follow here how its tasks start and land, each after those it needs:</p>
        <code>muster prompt --tasks plan.md --max-running 4 --land</code>
      </Empty>
    </div>
  );
}

/** Names a run by its file, or by the folder if each task has a file of its own. */
function planName(tasks: TaskRow[]): string {
  const [file, other] = new Set(tasks.map(({ source }) => source.file));
  if (file) return other ? file.slice(0, file.lastIndexOf('/') + 1) || './' : file;
  if (tasks.some(({ source }) => source.issue)) return 'Issues';
  return tasks.length > 1 ? 'A list of tasks' : 'A prompt';
}

type RunProps = { repository: string; tasks: [TaskRow, ...TaskRow[]]; all: ReadonlyMap<string, TaskRow> };

/** The tasks that one `prompt` added. */
function Run({ repository, tasks, all }: RunProps) {
  const name = oneLine(planName(tasks));
  const shares = Object.entries(STATES)
    .map(([state, look]) => ({ ...look, size: tasks.filter((task) => task.state === state).length }))
    .filter(({ size }) => size > 0);
  const branches = [...new Set(tasks.flatMap(({ land, into }) => (land && into) || []))];
  return (
    <section class="card task-run" aria-label={name}>
      <header>
        <h2 class="truncate">{name}</h2>
        <p class="muted small">
          {shares
            .map(({ size, word }) => `${size} ${size > 1 ? word.replace('needs', 'need') : word}`)
            .join(' · ')}
        </p>
        <p class="muted small push">
          {branches.length > 0 ? `Lands on ${listed(branches, 2)}` : 'You land these'} · added{' '}
          <Since at={tasks[0].createdAt} /> ago
        </p>
        <div class="task-progress" aria-hidden="true">
          {shares.map(({ word, tone, size }) => (
            <span key={word} class={`tone-${tone}`} style={{ flexGrow: size }} />
          ))}
        </div>
      </header>
      <ol>
        {tasks.map((task) => (
          <TaskItem key={task.id} repository={repository} task={task} all={all} />
        ))}
      </ol>
    </section>
  );
}

function Backlog({ repository }: { repository: string }) {
  const { value: tasks, problem } = useTopic('tasks', repository, undefined);
  const all = new Map(tasks?.map((task) => [task.id, task]));
  const runs = groupBy(tasks ?? [], ({ run }) => String(run)).sort(([a], [b]) => b.run - a.run);
  return (
    <>
      {problem && <ProblemNotice problem={problem} />}
      {!tasks && !problem && <Loading />}
      {tasks?.length === 0 && <NoTasks />}
      {runs.map((run) => (
        <Run key={run[0].run} repository={repository} tasks={run} all={all} />
      ))}
    </>
  );
}

/** Shows `#/tasks/REPOSITORY`. */
export function TasksPage({ repository }: { repository: string | undefined }) {
  // A repository's first tasks come with new agents, so the list is read again when those change.
  const { value, problem } = useQuery('backlogs', undefined, undefined, useFleet().agents?.length);
  if (!repository && value?.[0]) redirect('tasks', value[0]);
  const repositories = [...new Set([...(value ?? []), ...(repository ? [repository] : [])])];
  return (
    <div class="page">
      <div class="toolbar">
        <div>
          <h1>Tasks</h1>
          {repository && repositories.length === 1 && <p class="muted">{repositoryName(repository, [])}</p>}
        </div>
        {repositories.length > 1 && (
          <select
            aria-label="Repository"
            value={repository}
            onChange={(event) => navigate('tasks', event.currentTarget.value)}
          >
            {repositories.map((folder) => (
              <option key={folder} value={folder}>
                {repositoryName(folder, repositories)}
              </option>
            ))}
          </select>
        )}
        <Button
          kind="primary"
          icon="plus"
          onClick={() => openDialog((close) => <PlanDialog initial={repository} close={close} />)}
        >
          Run a plan
        </Button>
      </div>
      {repository ? (
        <Backlog repository={repository} />
      ) : problem ? (
        <ProblemNotice problem={problem} />
      ) : value?.length === 0 ? (
        <NoTasks />
      ) : (
        <Loading />
      )}
    </div>
  );
}
