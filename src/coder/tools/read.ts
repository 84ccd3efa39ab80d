import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { clip, fitting, head, listing } from './bounds.ts';
import { digestOf, readDecoded } from './text-file.ts';
import { defineTool, type ToolResult } from './tool.ts';
import { isGitName, type WorkPath, workFolder, workPath } from './work-path.ts';

const MAX_LINES = 2000;
const MAX_LINE_CHARS = 2000;
const MAX_ENTRIES = 1000;

/** Leaves room on a line for its number, and for the words that say how to go on. */
const LINE_MARGIN = 200;

type Range = { offset: number; limit: number; column: number };

function numbered(file: WorkPath, { offset, limit, column }: Range, room: number): ToolResult {
  const { bytes, text, encoding } = readDecoded(file);
  const version = { path: file.real, digest: digestOf(bytes) };
  if (text === '')
    return { text: `[${file.name} is empty]`, seen: { ...version, lines: { first: 1, last: 0, total: 0 } } };
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  if (offset > lines.length) throw new MusterError('usage', `${file.name} ends at line ${lines.length}.`);
  const wanted = lines.slice(offset - 1, offset - 1 + limit);
  const width = limit === 1 ? room - LINE_MARGIN : MAX_LINE_CHARS;
  const numberedLines = wanted.map((line, index) => {
    const rest = line.slice(column - 1);
    const advice = `go on with offset ${offset + index}, limit 1, column ${column + head(rest, width).length}`;
    return `${offset + index}\t${clip(rest, width, advice)}`;
  });
  const shown = fitting(numberedLines, limit, room);
  const last = offset + shown.length - 1;
  if (last < lines.length)
    shown.push(`[lines ${offset}-${last} of ${lines.length}; go on with offset ${last + 1}]`);
  if (encoding !== 'UTF-8') shown.push(`[not UTF-8; read as ${encoding}]`);
  return {
    text: shown.join('\n'),
    ...(column === 1 && { seen: { ...version, lines: { first: offset, last, total: lines.length } } }),
  };
}

export const readFile = defineTool({
  name: 'read_file',
  kind: 'read',
  description: 'Read a text file. Each line comes after its number and a tab, which are no part of the file.',
  input: z.object({
    path: z.string().min(1).describe('From the work folder'),
    offset: z.int().min(0).nullish().describe('The first line, counted from 1'),
    limit: z.int().min(1).nullish().describe(`How many lines, at most ${MAX_LINES}`),
    column: z.int().min(0).nullish().describe('The first character, for a line that was cut'),
  }),
  prepare({ path: target, offset, limit, column }, { cwd, room }) {
    const range = {
      offset: offset || 1,
      limit: Math.min(limit ?? MAX_LINES, MAX_LINES),
      column: column || 1,
    };
    const { real, name } = workPath(cwd, target);
    return {
      title: `read ${name}`,
      action: { type: 'read', paths: [real] },
      run: async () => numbered(workPath(cwd, real), range, room),
    };
  },
});

function entryLine(folder: string, entry: fs.Dirent): string {
  if (entry.isSymbolicLink()) return `${entry.name} -> ${fs.readlinkSync(path.join(folder, entry.name))}`;
  return entry.isDirectory() ? `${entry.name}/` : entry.name;
}

export const listDir = defineTool({
  name: 'list_dir',
  kind: 'read',
  description: "List what is in one folder. A folder's name ends in a slash.",
  input: z.object({ path: z.string().nullish().describe('By default the work folder') }),
  prepare(input, { cwd }) {
    const { real, name } = workFolder(cwd, input.path ?? '.');
    return {
      title: `list ${name}`,
      async run() {
        const entries = await fs.promises.readdir(real, { withFileTypes: true });
        const lines = entries
          .filter((entry) => !isGitName(entry.name))
          .map((entry) => entryLine(real, entry));
        return { text: listing(lines.sort(), MAX_ENTRIES, 'use find_files') || `[${name} is empty]` };
      },
    };
  },
});
