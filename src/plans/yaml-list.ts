/** Reads tasks from YAML, which is either a list or `tasks:` with a list. */

import * as z from 'zod';
import { MusterError } from '../base/error.ts';
import { checkTaskCount } from '../base/limits.ts';
import { AGENTS_FORM, parseAgentCounts } from '../config/agents-spec.ts';
import { isMapping, listOf, parsed, section, text } from '../config/fields.ts';
import { readYaml } from '../config/yaml.ts';
import { type Draft, firstLine, lineFault, required } from './draft.ts';

const word = (form: string) => parsed(form, (value) => value || undefined);

const agents = listOf(text(AGENTS_FORM), AGENTS_FORM)
  .transform((list) => list.join(','))
  .refine((spec) => parseAgentCounts(spec) !== undefined, `must be ${AGENTS_FORM}`);

const TASK_FORM = 'the text of a task, in quotes if it holds ": ", or a mapping with prompt';

/** Every command reads every agent's record, which holds its message. */
const LONGEST_MESSAGE = 4000;

const AFTER_FORM = 'the name of a task, or a list of names';

const task = z.preprocess(
  (value) => (typeof value === 'string' ? { prompt: value } : value),
  section(
    {
      prompt: word(TASK_FORM),
      id: word('a name for the task').optional(),
      after: listOf(word(AFTER_FORM), AFTER_FORM).default([]),
      message: parsed(`a commit message of at most ${LONGEST_MESSAGE} characters`, (message) =>
        message && message.length <= LONGEST_MESSAGE ? message : undefined,
      ).optional(),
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

type YamlTask = z.infer<typeof task>;

function parseTaskYaml(file: string, source: string): YamlTask[] {
  const yaml = readYaml(file, source);
  if (isMapping(yaml.value)) return yaml.parse(section({ tasks: list.default([]) }, FILE_FORM)).tasks;
  return yaml.parse(list, yaml.value ?? []);
}

/**
 * Throws if a comment cut a task short. YAML reads "Fix #12 today" as "Fix", and an agent would start on half a task.
 */
function refuseCutPrompts(file: string, source: string, tasks: YamlTask[]): void {
  for (const [n, line] of source.split(/\r\n?|\n/).entries()) {
    const at = line.search(/ #\d/);
    const before = line.slice(0, Math.max(at, 0)).replace(/^\s*(- +)?((prompt|message): +)?/i, '');
    if (before && tasks.some(({ prompt, message }) => prompt.endsWith(before) || message?.endsWith(before)))
      throw lineFault(file, n + 1, 'YAML reads the text from # on as a comment.', 'put the task in quotes');
  }
}

export function readYamlList(file: string, source: string): Draft[] {
  const tasks = parseTaskYaml(file, source);
  checkTaskCount(file, tasks.length);
  refuseCutPrompts(file, source, tasks);
  const titles = new Set(tasks.map(({ prompt }) => firstLine(prompt)));
  const ids = new Set<string>();
  return tasks.map(({ prompt, after, id: given, ...choices }, n) => {
    const where = `${file}, task ${n + 1}`;
    const id = given ?? choices.name;
    if (id !== undefined && ids.has(id))
      throw new MusterError('usage', `${where}: an earlier task is also called ${id}.`, {
        hint: 'rename one',
      });
    if (id !== undefined) ids.add(id);
    // `after: a, b` is one piece of text to YAML.
    const names = after.flatMap((name) =>
      titles.has(name) ? name : name.split(',').filter((part) => part.trim()),
    );
    const references = names.map((name) => required(name.trim()));
    return { ...choices, id, title: firstLine(prompt), text: prompt, references, source: {}, where };
  });
}
