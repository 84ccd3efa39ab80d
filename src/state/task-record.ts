/** The records that a repository's `tasks.json` holds. */

import * as z from 'zod';
import { objectId } from './record.ts';

export const TASKS_VERSION = 1;

/** What one `prompt` asked for, which applies to all the tasks that it added. */
const runSchema = z.looseObject({
  id: z.int(),
  /** The user's checkout, and the folder in which the command was typed. */
  checkout: z.string(),
  cwd: z.string(),
  config_file: z.string().optional(),
  host: z.string().optional(),
  /** It is settled once, so that no task's edit to the config can let the later ones out. */
  sandbox: z.boolean().optional(),
  max_running: z.int().optional(),
  max_cost: z.number().optional(),
  /** Set by `--land`. */
  land: z.object({ retry: z.int(), check: z.string().optional(), squash: z.boolean().optional() }).optional(),
  /** What agents cost that have since been replaced by `tasks retry`. */
  written_off: z.number().optional(),
  /** The closing notice has been sent, and the run has not gone on since. */
  is_summed_up: z.boolean().optional(),
});

/** What was saved of a killed agent: its history from `start` to `head`, its files as `commit`, and its branch's name. */
const remainsSchema = z.object({ start: objectId, head: objectId, commit: objectId, branch: z.string() });

const attemptSchema = z.object({
  /** The agent's id. It is recorded before the agent exists, so that no crash can start an attempt twice. */
  id: z.string(),
  /** Absent until the agent is known to have been started. */
  name: z.string().optional(),
  cost: z.number().optional(),
  remains: remainsSchema.optional(),
});

const landedSchema = z.object({
  branch: z.string(),
  /** The branch's full name, if the user merged the work. It may be a remote's. */
  ref: z.string().optional(),
  before: objectId,
  commit: objectId,
  agent: z.string(),
  /** The history entry that has the landing. There is none if the user merged the work. */
  entry: z.int().optional(),
  /** A branch that has this commit has the work. It differs from `commit` once the branch has been rewritten. */
  witness: objectId,
  /** Set while the branch lacks the work, as after an undo. It is the tip at which that was last seen. */
  missing_from: objectId.optional(),
  /** The task's agents are still to be removed. */
  clears: z.boolean().optional(),
});

/** How far muster has looked for a merge of the task's work by the user, without finding one. */
const mergeSearchSchema = z.object({
  /** Names the versions of the work that were looked for. */
  subject: z.string(),
  /** The commit at which each branch was searched, by its full name. */
  tips: z.record(z.string(), objectId),
  /** The upstream of the task's branch, if that has the work. */
  upstream: z.string().optional(),
  /** The branch of a killed agent had been pushed, so a pull request may yet be merged. */
  is_pushed: z.boolean(),
});

/**
 * Why muster does nothing more for a task.
 * - `cancelled`: the user cancelled it, or killed its agents.
 * - `withdrawn`: it was taken off the queue before it started. Running its plan again brings it back.
 * - `unstartable`: its agents couldn't be started. Running its plan again brings it back.
 * - `unlandable`: its work can't land unasked. This ends when one of its agents takes another turn.
 */
const holdSchema = z.object({
  kind: z.enum(['cancelled', 'withdrawn', 'unstartable', 'unlandable']),
  reason: z.string(),
  hint: z.string().optional(),
  output: z.string().optional(),
});

/** A start or a landing that failed, and will be tried again. */
const delaySchema = z.object({
  reason: z.string(),
  hint: z.string().optional(),
  tries: z.int(),
  /** In milliseconds since the epoch. */
  until: z.number(),
  /** Only the user can remove the obstacle, so there is no limit to the tries. */
  needs_user: z.boolean(),
  /** The agent whose work was about to land. */
  agent_id: z.string().optional(),
});

/** With no `text`, the agent's program is launched on its first prompt, which it never got. */
const messageSchema = z.object({ agent_id: z.string(), text: z.string().optional() });

const taskSchema = z.looseObject({
  id: z.int(),
  run: z.int(),
  /** The plan that it came from, its id there, and what a reader of the plan would call it. */
  origin: z.string(),
  key: z.string(),
  label: z.string().optional(),
  title: z.string(),
  /** Only the start, if there is a `prompt_digest`. `wholeTaskPrompt` gives the whole. */
  prompt: z.string(),
  prompt_digest: z
    .string()
    .regex(/^[0-9a-f]{64}$/)
    .optional(),
  source: z.object({
    file: z.string().optional(),
    heading: z.string().optional(),
    line: z.int().optional(),
    issue: z.string().optional(),
  }),
  closes: z.string().optional(),
  message: z.string().optional(),
  name: z.string().optional(),
  agents: z.string().optional(),
  model: z.string().optional(),
  /** The ids of the tasks that must land first. */
  after: z.array(z.int()),
  /** Where it starts. If that is a branch, `commit` is looked up again when the first attempt starts. */
  base: z.object({
    label: z.string(),
    commit: objectId,
    ref: z.string().optional(),
    branch: z.string().optional(),
    dirty: z.boolean().optional(),
  }),
  /** The branch that it is meant for. */
  into: z.string().optional(),
  created_at: z.string(),

  /** How many attempts it is to have. */
  size: z.int(),
  attempts: z.array(attemptSchema),
  batch: z.string().optional(),
  /** The history's entries up to this one have no news of the task. */
  history_read: z.int(),
  /** How often its work was sent back, and how often its agents were started again after being cut off. */
  retries: z.int(),
  revivals: z.int(),
  /** Replaces the run's limit on `retries`, once the user has asked for more. */
  retry_limit: z.int().optional(),
  /** What its agents are about to be sent. */
  outbox: z.array(messageSchema).optional(),
  /** The user told it to go ahead, whatever has been spent. */
  ignores_cost: z.boolean().optional(),
  delay: delaySchema.optional(),
  hold: holdSchema.optional(),
  landed: landedSchema.optional(),
  merge_search: mergeSearchSchema.optional(),
  /** What its landing would have told a user at a terminal. */
  warnings: z.array(z.string()).optional(),
  /** The reason of which the user was last notified. */
  announced: z.string().optional(),
});

export const backlogSchema = z.looseObject({
  version: z.literal(TASKS_VERSION),
  git_dir: z.string(),
  runs: z.array(runSchema),
  /** Oldest first. */
  tasks: z.array(taskSchema),
});

export type Backlog = z.infer<typeof backlogSchema>;
export type Run = z.infer<typeof runSchema>;
export type Task = z.infer<typeof taskSchema>;
export type Message = z.infer<typeof messageSchema>;
export type Hold = z.infer<typeof holdSchema>;
export type TaskLanding = z.infer<typeof landedSchema>;
export type Remains = z.infer<typeof remainsSchema>;
export type MergeSearch = z.infer<typeof mergeSearchSchema>;

/** What users call a task. */
export const taskName = (id: number) => `t${id}`;

/** Whether the task has attempts that are still to be started. */
export const isWaiting = ({ attempts, size, hold, landed }: Task) =>
  attempts.length < size && !hold && !landed;

/** Whether an attempt's start is under way. Its agent may not exist yet. */
export const isBeingStarted = ({ attempts }: Task) => attempts.some(({ name }) => name === undefined);

export const hasLanded = ({ landed }: Task) => landed !== undefined && landed.missing_from === undefined;

/** A task that landed on another branch than it was meant for is of no use to those that come after it. */
export const isDelivered = (task: Task) =>
  hasLanded(task) && (task.into === undefined || task.landed?.branch === task.into);

export const retryLimitOf = (task: Task, run: Run) => task.retry_limit ?? run.land?.retry ?? 0;

export function runOf({ runs }: Backlog, task: Task): Run {
  const run = runs.findLast(({ id }) => id === task.run);
  if (!run) throw new Error(`The run of task ${taskName(task.id)} is not recorded.`);
  return run;
}
