/** A task as a format's reader gives it, before its dependencies are resolved. */
import { MusterError } from '../base/error.ts';
import type { PlannedTask } from './plan.ts';

/** A dependency, as it was written. */
export type Reference = {
  name: string;
  /** What to do if no task has the name. Running text, such as "depends on React", may not mean a task at all. */
  ifUnknown: 'refuse' | 'warn' | 'ignore';
};

/** Why a task is not to start. One that is not done, as when it is in progress, holds up those that depend on it. */
export type Closed = { reason: string; isDone: boolean };

export const DONE: Closed = { reason: 'done', isDone: true };

export type Draft = Omit<PlannedTask, 'id' | 'prompt' | 'after' | 'group'> & {
  /** The plan's own lasting name for the task. A number that only gives its place in a list is an alias. */
  id?: string | undefined;
  /** What a dependency may call the task, besides its `id` and its title. */
  aliases?: string[] | undefined;
  /** The task's own words, of which the first line becomes the subject of its commit. */
  text: string;
  references: Reference[];
  /** In a plan that has stages, the tasks of each run side by side once those of the one before have landed. */
  stage?: number | undefined;
  /** The plan's word for how urgent the task is, such as `high`. */
  priority?: string | null | undefined;
  closed?: Closed | undefined;
};

export type Warn = (message: string) => void;

export const required = (name: string): Reference => ({ name, ifUnknown: 'refuse' });

export const firstLine = (text: string) => text.split('\n', 1).join('').trim();

/** Joins the parts that are not empty as paragraphs. */
export const paragraphs = (...parts: (string | false | null | undefined)[]) =>
  parts.flatMap((part) => (part ? part.trim() || [] : [])).join('\n\n');

export const lineFault = (file: string, line: number, message: string, hint: string) =>
  new MusterError('usage', `${file}, line ${line}: ${message}`, { hint });
