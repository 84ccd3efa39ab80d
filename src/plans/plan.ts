/**
 * This folder reads plans: the files, folders and issues in which people write down tasks. Every format becomes the
 * types of this file. It knows nothing of agents, or of what has been started before.
 */

export type TaskSource = {
  /** The path from the repository's root, or an absolute one if the file is outside it. */
  file?: string | undefined;
  heading?: string | undefined;
  line?: number | undefined;
  /** The address of the issue. */
  issue?: string | undefined;
};

export type PlannedTask = {
  /**
   * Unique in its plan, and what the plan calls the task if it has a name for it, such as `T004`. It stays the same
   * when tasks are added, moved or ticked.
   */
  id: string;
  /** The id is a number that the plan's tool may give to another task, or was made from the title. See recognise.ts. */
  isIdProvisional?: boolean | undefined;
  /** What a reader of the plan would call it, such as `T004` or `2`. */
  label?: string | undefined;
  title: string;
  /** All that the agent is told, including where the task came from. */
  prompt: string;
  /** What must land first. Each entry is the `id` of an earlier task of the plan, or the `group` of earlier tasks. */
  after: string[];
  /**
   * Shared by tasks that run side by side. Those that follow name the group and not each member, so that the number
   * of dependencies grows no faster than the number of tasks.
   */
  group?: string | undefined;
  source: TaskSource;
  /** Names the task in a message, such as "backlog.md, line 4". */
  where: string;
  /** The issue that the task's commit closes, such as `#12` or `owner/repo#12`. */
  closes?: string | undefined;
  /** The message for the task's commit. */
  message?: string | undefined;
  name?: string | undefined;
  agents?: string | undefined;
  base?: string | undefined;
  model?: string | undefined;
};

export type Plan = {
  /**
   * The same whenever this plan is read, however its path is typed. With a task's `id` it identifies the task in a
   * repository. It is a path as in `TaskSource`, `issues`, or `-` for standard input.
   */
  origin: string;
  /** Whether `origin` may have tasks besides these, as when one file of a folder is read, or issues, or a pipe. */
  isPartial?: boolean | undefined;
  /** The open tasks, each after all that it depends on. A dependency on a task that is done is left out. */
  tasks: PlannedTask[];
  /** The tasks that the plan itself says not to start, with its word for why, such as `done` or `deferred`. */
  skipped: (Pick<PlannedTask, 'id' | 'isIdProvisional' | 'label' | 'title'> & { reason: string })[];
};
