/** Reads how far a task has got from its own text, for the plans that have no box or field for that. */
import type { Line } from './lines.ts';

const STATUS = /^(?:#{1,6} )?[*_]{0,2}(?:Status|STATUS)[*_]{0,2}(?::[*_]{0,2}(.*)|$)/;

/** "✅ **Done** (in May)" gives "done". */
const leadingWords = (text: string) =>
  /^[^\p{L}\d]*(\p{L}+(?:[ _-]\p{L}+)*)/u.exec(text)?.[1]?.toLowerCase().replace(/[_-]/g, ' ');

/** Gives the words of a `Status:` line or of a Status section, in lower case, or "done" if all the boxes are ticked. */
export function statusIn(lines: readonly Line[]): string | undefined {
  const written = lines.filter(({ role }) => role !== 'code' && role !== 'blank');
  // Further down, such a line may be quoted.
  const end = lines.find(({ role }) => role === 'code')?.number ?? Number.POSITIVE_INFINITY;
  const place = written.findIndex(({ body, box, number }) => number < end && !box && STATUS.test(body));
  const next = written[place + 1];
  const below = next && !next.box && next.role !== 'heading' ? next.body : '';
  const status = place < 0 ? undefined : leadingWords(STATUS.exec(written[place]?.body ?? '')?.[1] || below);
  const boxes = written.filter(({ box }) => box);
  return status ?? (boxes.length > 0 && boxes.every(({ done }) => done) ? 'done' : undefined);
}
