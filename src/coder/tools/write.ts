import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { ignoring, MusterError } from '../../base/error.ts';
import { lstatIfExists, uniqueId } from '../../base/files.ts';
import { replaceText, withLineEndsOf } from './replace.ts';
import { decode, readBytes, readDecoded } from './text-file.ts';
import { defineTool, type FileChange } from './tool.ts';
import { workPath } from './work-path.ts';

/** Writes a temporary file and renames it, so that a crash or a full disk leaves the old file whole. */
function replaceFile(file: string, bytes: Buffer): void {
  const old = lstatIfExists(file);
  // A rename would succeed on a read-only file, so write access is checked first.
  if (old) fs.accessSync(file, fs.constants.W_OK);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const staged = path.join(path.dirname(file), `.${uniqueId()}.tmp`);
  try {
    fs.writeFileSync(staged, bytes, { flag: 'wx', mode: old ? 0o600 : 0o666 });
    if (old) {
      ignoring(['EPERM', 'EINVAL'], () => fs.chownSync(staged, old.uid, old.gid));
      fs.chmodSync(staged, old.mode & 0o7777);
    }
    fs.renameSync(staged, file);
  } catch (error) {
    fs.rmSync(staged, { force: true });
    throw error;
  }
}

/** Makes a change. The user may have taken long to allow it, so the path and the old content are checked again. */
function apply(cwd: string, { path: real, before, after }: FileChange): void {
  const file = workPath(cwd, real);
  const now = readBytes(file);
  if (file.real !== real || !(now && before ? now.equals(before) : now === before)) {
    throw new MusterError('conflict', `${path.relative(cwd, real)} changed meanwhile. Nothing was written.`, {
      hint: 'read it again',
    });
  }
  replaceFile(real, after);
}

function changing(cwd: string, title: string, change: FileChange, text: string) {
  return {
    title,
    action: { type: 'write' as const, paths: [change.path] },
    change,
    async run() {
      apply(cwd, change);
      return { text };
    },
  };
}

/** Encodes content in the form of the file that it replaces: its encoding, its byte order mark and its line ends. */
function inFormOf(before: Buffer | null, content: string): Buffer {
  const old = before && decode(before);
  if (!old) return Buffer.from(content);
  const hasMark = old.encode('').length > 0;
  return old.encode(withLineEndsOf(old.text, hasMark ? content.replace(/^\ufeff/, '') : content));
}

const filePath = z.string().min(1).describe('From the work folder');

export const writeFile = defineTool({
  name: 'write_file',
  kind: 'edit',
  description:
    'Create a file and its folders, or replace all of a file that you have read. Its line ends and encoding are kept. ' +
    'To change part of one, use edit_file.',
  input: z.object({ path: filePath, content: z.string() }),
  prepare(input, { cwd }) {
    const file = workPath(cwd, input.path);
    const before = readBytes(file);
    const change = { path: file.real, before, after: inFormOf(before, input.content) };
    const text = `${change.before ? 'Replaced' : 'Created'} ${file.name} (${change.after.length} bytes).`;
    return changing(cwd, `write ${file.name}`, change, text);
  },
});

export const editFile = defineTool({
  name: 'edit_file',
  kind: 'edit',
  description:
    'Replace old_text with new_text in a file. Copy old_text exactly, without line numbers, and with enough ' +
    "around it to match only once. The file's line ends and encoding are kept.",
  input: z.object({
    path: filePath,
    old_text: z.string().min(1),
    new_text: z.string(),
    replace_all: z.boolean().nullish().describe('Replace every match'),
  }),
  prepare(input, { cwd }) {
    const file = workPath(cwd, input.path);
    if (/\p{Surrogate}/u.test(`${input.old_text} ${input.new_text}`))
      throw new MusterError('usage', 'The text holds half of a character. Nothing was changed.');
    const { bytes, text, encode } = readDecoded(file);
    const edited = replaceText(text, input.old_text, input.new_text, input.replace_all ?? false);
    if (edited.text === text) throw new MusterError('usage', `That edit would leave ${file.name} as it is.`);
    const where = edited.count > 1 ? `in ${edited.count} places, from` : 'at';
    const how = edited.isLoose ? ' old_text matched only with blanks and curly quotes overlooked.' : '';
    const change = { path: file.real, before: bytes, after: encode(edited.text) };
    const outcome = `Edited ${file.name} ${where} line ${edited.firstLine}.${how}`;
    return {
      ...changing(cwd, `edit ${file.name}`, change, outcome),
      isExact: edited.count === 1 && !edited.isLoose,
    };
  },
});
