/** Opens the user's editor, on a text that they are to write or on a folder. */

import fs from 'node:fs';
import path from 'node:path';
import { findExecutable } from '../agents/program.ts';
import type { Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { makePrivateDir, removeAll, uniqueId } from '../base/files.ts';
import { readTextFile } from '../base/read-text.ts';
import { system } from '../base/system/index.ts';
import type { Context } from '../fleet/context.ts';
import { tryGit } from '../git/git.ts';
import { handOverToSetting, NOT_FOUND } from './hand-over.ts';

/** These open a window of their own and return at once, unless they are given `--wait`. */
const WINDOWED =
  /^(code|code-insiders|codium|cursor|windsurf|zed|zeditor|subl|mate|bbedit|idea|webstorm|pycharm|goland|phpstorm|rubymine|clion|rider|rustrover)$/;
const WAIT_FLAG = /\s(--wait|-w)(?=\s|$)/;
/** The editors to look for when a folder is to be opened on a desktop, and the user has named none. */
const USUAL_WINDOWED = ['code', 'cursor', 'zed', 'subl'];
/** These take a folder for a mistake, so they are started in it with no argument. */
const OPENS_NO_FOLDER = /^(nano|pico|micro|ed|joe|mcedit)$/;

function programOf(editor: string): string {
  const [, , quoted, bare] = /^\s*(?:(["'])(.*?)\1|((?:\\.|\S)+))/.exec(editor) ?? [];
  return path.basename(quoted ?? bare ?? '');
}

/** The editor that git opens: GIT_EDITOR, core.editor, VISUAL, EDITOR, and then the system's. */
async function gitsEditor(place: Place): Promise<string> {
  const editor = (await tryGit(place, ['var', 'GIT_EDITOR'])).stdout.trim();
  if (editor) return editor;
  throw new MusterError('usage', 'No editor is set.', { hint: 'name one, such as: export EDITOR=nano' });
}

async function runEditor(place: Place, editor: string, args: string[]): Promise<void> {
  const code = await handOverToSetting(place, editor, args);
  if (code === 0) return;
  if (code !== NOT_FOUND) throw new MusterError('failed', `The editor, ${editor}, exited with ${code}.`);
  throw new MusterError('failed', `The editor, ${editor}, is not installed, or not on PATH.`, {
    hint: "install it, or name another in VISUAL, EDITOR or git's core.editor",
  });
}

export type FolderEditor = {
  /** A shell command, to which the folder is added. */
  command: string;
  /** Whether it opens a window of its own, and so leaves the terminal alone. */
  isWindowed: boolean;
};

/** git's editor is set for messages, so for a folder it comes after `chosen`, VISUAL, EDITOR and a desktop's editor. */
export async function findFolderEditor(place: Place, chosen?: string): Promise<FolderEditor> {
  const { env } = place;
  const hasDesktop = !env.SSH_CONNECTION && system.hasDesktop(env);
  // The terminal of VS Code and its relatives reaches its window even over SSH.
  const usual = hasDesktop || env.TERM_PROGRAM === 'vscode' ? USUAL_WINDOWED : [];
  const editor =
    [chosen, env.VISUAL, env.EDITOR].find((setting) => setting?.trim()) ??
    usual.find((name) => findExecutable(place, name)) ??
    (await gitsEditor(place));
  const isWindowed = WINDOWED.test(programOf(editor));
  return { command: isWindowed ? editor.replace(WAIT_FLAG, '') : editor, isWindowed };
}

/** Opens the folder of `place`. An editor that runs in the terminal has it until the user quits. */
export function openFolder(place: Place, { command }: FolderEditor): Promise<void> {
  const program = programOf(command);
  // On Debian, `editor` is a link to the system's choice.
  const linked = program === 'editor' && findExecutable(place, program);
  const actual = linked ? path.basename(fs.realpathSync(linked)) : program;
  return runEditor(place, command, OPENS_NO_FOLDER.test(actual) ? [] : [place.cwd]);
}

type Writing<T> = {
  /** The file's name, from which an editor tells its language, such as `COMMIT_EDITMSG` or `prompt.md`. */
  name: string;
  /** What the file holds at first. */
  initial?: string;
  /** Lines of guidance, shown under the text. */
  help: string[];
  /** Does something with the text, which is trimmed and may be empty. */
  use(text: string): Promise<T>;
  /** Whether `use` did all that it was to do. If it didn't, or if it throws, the file is kept. */
  wasUsed?(result: T): boolean;
  /** Says how the user can go on from a file that was kept. */
  recovery?(file: string): string;
};

/** Has the user write a text in git's editor. What they typed stays on disk until it has been used. */
export async function withEditedText<T>(ctx: Context, writing: Writing<T>): Promise<T> {
  const { name, initial = '', help, use, wasUsed = () => true, recovery } = writing;
  const editor = await gitsEditor(ctx);
  const mustWait = WINDOWED.test(programOf(editor)) && !WAIT_FLAG.test(editor);
  const file = path.join(ctx.paths.drafts, uniqueId(), name);
  const guidance = [...help, 'These lines are left out. Your own count, even if they start with #.'].map(
    (line) => `# ${line}`,
  );
  makePrivateDir(path.dirname(file));
  fs.writeFileSync(file, `${initial.trimEnd()}\n\n${guidance.join('\n')}\n`, { mode: 0o600 });

  let isNeeded = true;
  try {
    const failure = await runEditor(ctx, mustWait ? `${editor} --wait` : editor, [file]).catch(
      (error) => error,
    );
    const saved = fs.existsSync(file) ? await readTextFile(file) : '';
    const text = withoutGuidance(saved.replace(/\r\n?/g, '\n'), guidance);
    isNeeded = text !== '' && text !== initial.trim();
    fs.writeFileSync(file, `${text}\n`);
    if (failure) throw failure;
    const result = await use(text);
    isNeeded &&= !wasUsed(result);
    return result;
  } finally {
    if (isNeeded) ctx.warn(`What you wrote is kept in ${file}${recovery ? `. ${recovery(file)}` : ''}`);
    else removeAll(path.dirname(file));
  }
}

/** Takes out only the lines that muster wrote, because a Markdown heading and `#17` start with `#` too. */
function withoutGuidance(saved: string, guidance: readonly string[]): string {
  const own = new Set(guidance.map((line) => line.trimEnd()));
  return saved
    .split('\n')
    .filter((line) => !own.has(line.trimEnd()))
    .join('\n')
    .trim();
}
