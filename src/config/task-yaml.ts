/** Reads tasks from YAML, which is either a list or `tasks:` with a list. */

import * as z from 'zod';
import { AGENTS_FORM, parseAgentCounts } from './agents-spec.ts';
import { isMapping, listOf, parsed, section, text } from './fields.ts';
import { lineFault } from './task-lines.ts';
import { readYaml } from './yaml.ts';

const word = (form: string) => parsed(form, (value) => value || undefined);

const agents = listOf(text(AGENTS_FORM), AGENTS_FORM)
  .transform((list) => list.join(','))
  .refine((spec) => parseAgentCounts(spec) !== undefined, `must be ${AGENTS_FORM}`);

const TASK_FORM = 'the text of a task, in quotes if it holds ": ", or a mapping with prompt';

const task = z.preprocess(
  (value) => (typeof value === 'string' ? { prompt: value } : value),
  section(
    {
      prompt: word(TASK_FORM),
      name: word("an agent's name").optional(),
      agents: agents.optional(),
      base: word('a branch or commit').optional(),
      model: word('the name of a model').optional(),
    },
    TASK_FORM,
  ),
);

const FILE_FORM = 'a list of tasks, or "tasks:" with such a list';
const list = z.array(task, { error: `must be ${FILE_FORM}` });

export type YamlTask = z.infer<typeof task>;

export function parseTaskYaml(file: string, source: string): YamlTask[] {
  const yaml = readYaml(file, source);
  if (isMapping(yaml.value)) return yaml.parse(section({ tasks: list.default([]) }, FILE_FORM)).tasks;
  return yaml.parse(list, yaml.value ?? []);
}

/**
 * Throws if a comment cut a task short. YAML reads "Fix #12 today" as "Fix", and an agent would start on half a task.
 */
export function refuseCutPrompts(file: string, source: string, tasks: YamlTask[]): void {
  for (const [n, line] of source.split(/\r\n?|\n/).entries()) {
    const at = line.search(/ #\d/);
    const before = line.slice(0, Math.max(at, 0)).replace(/^\s*(- +)?(prompt: +)?/i, '');
    if (before && tasks.some(({ prompt }) => prompt.endsWith(before)))
      throw lineFault(file, n + 1, 'YAML reads the text from # on as a comment.', 'put the task in quotes');
  }
}
