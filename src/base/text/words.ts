import leven from 'leven';

export function count(n: number, noun: string, plural = `${noun}s`): string {
  return `${n} ${n === 1 ? noun : plural}`;
}

/** Joins items as "a, b and c". Those after the first `most` are only counted. */
export function listed(items: readonly string[], most = 20, conjunction = 'and'): string {
  const shown = items.length > most ? [...items.slice(0, most), `${items.length - most} more`] : items;
  return shown.length < 2
    ? shown.join('')
    : `${shown.slice(0, -1).join(', ')} ${conjunction} ${shown.at(-1)}`;
}

/** Makes a sentence fit inside another. */
export const withoutFullStop = (sentence: string) =>
  sentence.endsWith('.') ? sentence.slice(0, -1) : sentence;

const letters = (word: string) => [...word].sort().join('');

/** Returns the candidate of which `typed` is most likely a misspelling, if any is close. */
export function nearest(typed: string, candidates: Iterable<string>): string | undefined {
  const wanted = typed.toLowerCase();
  // Two edits turn most three-letter words into one another.
  const most = wanted.length <= 3 ? 1 : Math.max(2, Math.floor(wanted.length / 3));
  let best: string | undefined;
  let bestDistance = most + 1;
  for (const candidate of candidates) {
    const known = candidate.toLowerCase();
    if (wanted.length > 2 * known.length + 2) continue;
    const isClose = (wanted.length > 2 && known.startsWith(wanted)) || letters(known) === letters(wanted);
    const distance = Math.min(leven(wanted, known), isClose ? Math.min(2, most) : 99);
    if (distance >= bestDistance) continue;
    best = candidate;
    bestDistance = distance;
  }
  return best;
}

/** Quotes any text so that `sh` reads it as one word. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The last `n` lines of a program's output. */
export function lastLines(output: string, n: number): string {
  return output.trimEnd().split('\n').slice(-n).join('\n');
}

/** Makes a Markdown code block. Its fence is longer than any in the text, so the text can't end the block. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/** A size such as "12 B" or "3.4 MB", in powers of 1000. */
export function formatBytes(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${units[power]}`;
}
