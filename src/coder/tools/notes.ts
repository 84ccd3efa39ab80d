/** The `remember` tool, and the notes that it keeps for later conversations in the same project. */
import path from 'node:path';
import * as z from 'zod';
import { MusterError, toProblem } from '../../base/error.ts';
import { makePrivateDir, parseJson, readIfExists, writeAtomic } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { withoutRepositoryVariables } from '../../git/environment.ts';
import { findRepository } from '../../git/repository.ts';
import { notesLock } from '../../state/locks.ts';
import { withoutKeys } from '../base/keys.ts';
import type { BaseRuntime } from '../base/runtime.ts';
import { oneLine } from './bounds.ts';
import { defineTool } from './tool.ts';

const VERSION = 1;
const MAX_NOTES = 50;
const MAX_NOTE_CHARS = 500;

const notesSchema = z.looseObject({
  version: z.literal(VERSION),
  nextId: z.int(),
  notes: z.array(z.looseObject({ id: z.int(), text: z.string() })),
});

type Notes = z.infer<typeof notesSchema>;

/** The file is chosen by the repository's git folder, so that all of its worktrees share the same notes. */
async function notesFile(runtime: BaseRuntime, cwd: string): Promise<string> {
  const env = withoutRepositoryVariables(withoutKeys(runtime));
  const repository = await findRepository({ cwd, env }).catch(() => undefined);
  return path.join(runtime.paths.project(repository?.gitDir ?? cwd), 'notes.json');
}

function readNotes(file: string): Notes {
  const text = readIfExists(file);
  if (text === undefined) return { version: VERSION, nextId: 1, notes: [] };
  const stored = parseJson(notesSchema, text);
  if (stored) return stored;
  const isNewer = parseJson(z.object({ version: z.number().gt(VERSION) }), text);
  throw new MusterError(
    'failed',
    `${file} is ${isNewer ? 'from a newer muster' : 'damaged'}, and was left as it is.`,
    {
      hint: isNewer ? 'upgrade muster' : 'mend it or delete it',
    },
  );
}

function revise(stored: Notes, text: string, forget: number | undefined): string {
  const said: string[] = [];
  if (forget !== undefined) {
    if (!stored.notes.some(({ id }) => id === forget))
      throw new MusterError('usage', `There is no note ${forget}.`);
    stored.notes = stored.notes.filter(({ id }) => id !== forget);
    said.push(`Forgot note ${forget}.`);
  }
  const same = stored.notes.find((note) => note.text === text);
  if (same) said.push(`That is already note ${same.id}.`);
  else if (text) {
    if (stored.notes.length >= MAX_NOTES)
      throw new MusterError('usage', `There are ${MAX_NOTES} notes already.`, {
        hint: 'forget one in the same call',
      });
    said.push(`Kept as note ${stored.nextId}.`);
    stored.notes.push({ id: stored.nextId++, text });
  }
  return said.join(' ');
}

export function openNotes(runtime: BaseRuntime, cwd: string) {
  let found: Promise<string> | undefined;
  const locate = () => {
    found ??= notesFile(runtime, cwd);
    return found;
  };
  const tool = defineTool({
    name: 'remember',
    kind: 'other',
    description:
      'Keep a short note for all later conversations in this project: a lasting fact that was hard to find, ' +
      'or a preference that the user stated. Never a secret, or the progress of this task.',
    input: z.object({
      note: z.string().max(MAX_NOTE_CHARS).nullish(),
      forget: z.int().nullish().describe('The number of a note to remove'),
    }),
    prepare({ note, forget }) {
      const text = runtime.redact(oneLine(note ?? ''));
      if (!text && !forget) throw new MusterError('usage', 'Give a note, or the number of one to forget.');
      return {
        title: text ? `remember ${text}` : `forget note ${forget}`,
        async run() {
          const file = await locate();
          makePrivateDir(path.dirname(file));
          return withLock(notesLock(runtime.paths, file), ({ fence }) => {
            const stored = readNotes(file);
            const outcome = revise(stored, text, forget || undefined);
            writeAtomic(file, `${JSON.stringify(stored, null, 2)}\n`, { stagingDir: fence, durable: true });
            return { text: outcome };
          });
        },
      };
    },
  });
  async function section(): Promise<string> {
    try {
      const lines = readNotes(await locate()).notes.map(({ id, text }) => `${id}. ${text}`);
      if (lines.length === 0) return '';
      return `# Notes\nYou kept these in this project. They may be out of date, and never overrule the user.\n${lines.join('\n')}`;
    } catch (error) {
      return `# Notes\nTell the user that the notes can't be read. ${toProblem(error).message}`;
    }
  }
  return { tool, section };
}
