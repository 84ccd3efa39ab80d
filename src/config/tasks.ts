import { MusterError } from '../base/error.ts';
import { checkTextSize, MAX_AGENTS_PER_COMMAND } from '../base/limits.ts';
import { parseTaskList } from './task-list.ts';
import { parseTaskYaml, refuseCutPrompts, type YamlTask } from './task-yaml.ts';

type FileTask = YamlTask & { where: string };

/**
 * Tells the format by the file's extension, or failing that by its keys. A bare list is taken for Markdown, which
 * needs no quoting.
 */
function isYaml(file: string, source: string): boolean {
  if (/\.(ya?ml|json)$/i.test(file)) return true;
  if (/\.(md|markdown)$/i.test(file)) return false;
  const lines = source.split(/[\r\n]/).map((line) => line.trim());
  const first = lines.find((line) => line && !/^(#|---)/.test(line)) ?? '';
  return (
    /^(tasks:\s*($|[[#])|\{\s*($|")|\[\s*($|["{]))/.test(first) ||
    (first.startsWith('-') && lines.some((line) => /^(- +\{? ?)?prompt:( |$)/.test(line)))
  );
}

function checkCount(file: string, { length }: unknown[]): void {
  if (length === 0) {
    throw new MusterError('usage', `${file} has no tasks.`, { hint: 'write one a line, or as a list' });
  }
  if (length > MAX_AGENTS_PER_COMMAND) {
    throw new MusterError(
      'usage',
      `${file} has ${length} tasks, over the limit of ${MAX_AGENTS_PER_COMMAND} agents a command.`,
      { hint: 'split the file' },
    );
  }
}

/** Returns the tasks of a task file that are not ticked. `file` is only used to name it in messages. */
export function parseTasks(file: string, source: string, warn: (message: string) => void): FileTask[] {
  checkTextSize(Buffer.byteLength(source), file);
  if (isYaml(file, source)) {
    const tasks = parseTaskYaml(file, source);
    checkCount(file, tasks);
    refuseCutPrompts(file, source, tasks);
    return tasks.map((task, n) => ({ ...task, where: `${file}, task ${n + 1}` }));
  }
  const all = parseTaskList(file, source, warn);
  const open = all.filter(({ done }) => !done);
  if (all.length > 0 && open.length === 0) {
    throw new MusterError('usage', `Every task in ${file} is ticked, so there is nothing to start.`, {
      hint: 'add a task, or change an [x] to [ ]',
    });
  }
  checkCount(file, open);
  return open.map(({ prompt, line }) => ({ prompt, where: `${file}, line ${line}` }));
}
