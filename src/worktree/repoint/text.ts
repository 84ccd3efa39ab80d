/** Rewriting the paths in the files that installers write: scripts in `bin`, activate scripts and editable installs. */
import { fileURLToPath, pathToFileURL } from 'node:url';
import { isInside } from '../../base/files.ts';

/** `from` holds every path by which the checkout may be named, and `to` is the worktree's path. */
export type Move = { from: readonly string[]; to: string };

/** Linux before 5.1 reads only this much of a #! line. */
const SHEBANG_BYTES = 127;

/** Whether a path means the same between any quotes, in every shell and in Python. */
export const isQuotable = (folder: string) => !/['"`$\\!\p{Cc}]/u.test(folder);

const needsQuotes = (folder: string) => !/^[\p{L}\p{N}_@%+,./=-]+$/u.test(folder);

/** Matches /work/shop as a whole path or the start of one, but neither /work/shop-2 nor /old/work/shop. */
function patternOf({ from }: Move): RegExp {
  const names = from
    .toSorted((a, b) => b.length - a.length)
    .map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return new RegExp(`(?<=^|[\\s'"=:(\\[,]|#!)(?:${names.join('|')})(?=$|[/'":)\\r\\n])`, 'g');
}

export const replacePaths = (text: string, move: Move) => text.replace(patternOf(move), () => move.to);

/** Rewrites `direct_url.json`, in which an editable install names its source by a file URL. */
export function replaceUrls(text: string, move: Move): string {
  return text.replace(/"(file:\/\/\/[^"]*)"/g, (whole, url: string) => {
    const file = pathOfUrl(url);
    const name = move.from.find((candidate) => file !== undefined && isInside(candidate, file));
    return file && name ? JSON.stringify(pathToFileURL(move.to + file.slice(name.length))) : whole;
  });
}

function pathOfUrl(url: string): string | undefined {
  try {
    return fileURLToPath(url);
  } catch {
    return undefined;
  }
}

/** The kernel can't run an interpreter whose path is long or has a space. For Python, pip goes through sh, as here. */
function replaceShebang(line: string, move: Move): string {
  const moved = replacePaths(line, move);
  const isRunnable = !move.to.includes(' ') && Buffer.byteLength(moved) <= SHEBANG_BYTES;
  if (moved === line || isRunnable) return moved;
  const [, python, flags] = /^#! *(\/.*\/(?:python|pypy)[\w.]*)( -.*)?$/.exec(moved) ?? [];
  return python ? `#!/bin/sh\n'''exec' "${python}"${flags ?? ''} "$0" "$@"\n' '''` : moved;
}

/** A path that needed no quotes before may need them now, as in `export VIRTUAL_ENV=/work/shop/.venv`. */
function replaceInLine(line: string, move: Move): string {
  return line.replace(patternOf(move), (_, at: number) => {
    const before = line.slice(0, at);
    const isBare = /[ =]$/.test(before) && before.split('"').length % 2 === 1;
    return isBare && needsQuotes(move.to) ? `"${move.to}"` : move.to;
  });
}

export function replaceInScript(text: string, move: Move): string {
  if (!move.from.some((name) => text.includes(name))) return text;
  return text
    .split('\n')
    .map((line, n) => (n === 0 && line.startsWith('#!') ? replaceShebang : replaceInLine)(line, move))
    .join('\n');
}
