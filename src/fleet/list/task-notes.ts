import { toProblem } from '../../base/error.ts';
import { count, listed } from '../../base/text/words.ts';
import { isWaiting, type Task } from '../../state/task-record.ts';
import { readBacklog } from '../../state/tasks.ts';
import type { Context } from '../context.ts';

/** Says what the rows of `ls` don't show of these repositories' tasks. */
export function describeBacklogs({ paths }: Context, gitDirs: readonly string[]): string[] {
  let tasks: Task[];
  try {
    tasks = gitDirs.flatMap((gitDir) => readBacklog(paths, gitDir).tasks);
  } catch (error) {
    return [toProblem(error).message];
  }
  const unstarted = tasks.filter((task) => isWaiting(task) && task.attempts.length === 0).length;
  const stuck = tasks.filter(({ hold, delay }) => hold?.kind === 'unlandable' || delay?.needs_user).length;
  const parts = [
    ...(unstarted > 0 ? [`${count(unstarted, 'task has', 'tasks have')} not started`] : []),
    ...(stuck > 0 ? [`${count(stuck, 'task needs', 'tasks need')} you`] : []),
  ];
  return parts.length > 0 ? [`${listed(parts)}. See: muster tasks`] : [];
}
