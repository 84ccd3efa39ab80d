/** Shortens what an adviser is shown, and marks every cut. */
import { count } from '../../base/text/words.ts';

const MOST_FILES = 40;

/** Keeps the first `most` characters of `text`, ending with a whole line if that loses little. */
export function fitText(text: string, most: number): string {
  if (text.length <= most) return text;
  const lineEnd = text.lastIndexOf('\n', most);
  const kept = text.slice(0, lineEnd > most / 2 ? lineEnd : most).toWellFormed();
  return `${kept}\n[cut: ${count(text.length - kept.length, 'more character')}]`;
}

/** The greatest length to which each of `texts` can be cut so that together they fit in `room`. */
export function fairShare(texts: readonly string[], room: number): number {
  const lengths = texts.map(({ length }) => length).sort((a, b) => a - b);
  let left = room;
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return room;
}

/** Cuts a patch to about `room` characters. The longest files are cut, so that a lock file can't crowd out the fix. */
export function fitPatch(patch: string, room: number): string {
  if (patch.length <= room) return patch;
  const files = patch.split(/\n(?=diff --git )/);
  const shown = files.slice(0, MOST_FILES);
  const share = fairShare(shown, room);
  const rest = files.length - shown.length;
  return [
    ...shown.map((file) => fitText(file, share)),
    ...(rest > 0 ? [`[cut: ${count(rest, 'more file')}]`] : []),
  ].join('\n');
}
