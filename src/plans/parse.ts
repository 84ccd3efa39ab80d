/** Tells which format a text has, and reads it. */
import path from 'node:path';
import * as z from 'zod';
import { parseJson, readIfExists } from '../base/files.ts';
import { checkTextSize } from '../base/limits.ts';
import { isBacklogTask, isInBacklogFolder, readLoneTask } from './backlog-md.ts';
import type { Draft, Warn } from './draft.ts';
import { readMarkdown } from './markdown/read.ts';
import { chooseTag, findTags, readTaskMaster } from './task-master.ts';
import { readYamlList } from './yaml-list.ts';

type Text = {
  /** Names the text in messages. */
  label: string;
  source: string;
  /** Where it lies, unless it came through a pipe. */
  file?: string | undefined;
  tag?: string | undefined;
};

export type Parsed = {
  format: 'markdown' | 'yaml' | 'backlog.md' | 'task-master';
  drafts: Draft[];
  /** The task-master tag that was read. */
  tag?: string;
};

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

function currentTag(file: string): string | undefined {
  const state = readIfExists(path.join(file, '../../state.json'));
  return parseJson(z.object({ currentTag: z.string() }), state)?.currentTag;
}

export function parsePlan({ label, source, file, tag: wanted }: Text, warn: Warn): Parsed {
  const tags = findTags(label, source);
  if (tags) {
    const tag = chooseTag(label, tags, wanted, file && currentTag(file));
    if (!wanted && tags.size > 1)
      warn(`${label} has ${tags.size} tags. This reads ${tag}; --tag chooses another.`);
    return { format: 'task-master', drafts: readTaskMaster(label, tags, tag), tag };
  }
  checkTextSize(Buffer.byteLength(source), label);
  if (isBacklogTask(source) || (file && isInBacklogFolder(file)))
    return { format: 'backlog.md', drafts: [readLoneTask(label, source, warn, file)] };
  if (isYaml(label, source)) return { format: 'yaml', drafts: readYamlList(label, source) };
  return { format: 'markdown', drafts: readMarkdown(label, source, warn, file) };
}
