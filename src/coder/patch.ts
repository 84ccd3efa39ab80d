import { structuredPatch } from 'diff';
import type { CallView, FileDiff } from './events.ts';
import { clip } from './tools/bounds.ts';

const TIMEOUT_MS = 300;
const MAX_PATCH_CHARS = 200_000;

const marked = (mark: string, text: string) =>
  text === ''
    ? []
    : text
        .replace(/\n$/, '')
        .split('\n')
        .map((line) => mark + line);

/** A hunk that removes every old line and adds every new one. It is used when a real diff takes too long to compute. */
function wholeFile(before: string, after: string) {
  const old = marked('-', before);
  const now = marked('+', after);
  return { oldStart: 1, oldLines: old.length, newStart: 1, newLines: now.length, lines: [...old, ...now] };
}

/** Formats a change as the hunks of a unified diff. */
export function toPatch({ path, before, after }: FileDiff): Pick<CallView, 'patch' | 'isPatchCut'> {
  const found = structuredPatch(path, path, before ?? '', after, '', '', { context: 2, timeout: TIMEOUT_MS });
  const whole = (found?.hunks ?? [wholeFile(before ?? '', after)])
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldLines === 0 ? oldStart - 1 : oldStart},${oldLines} +${newStart},${newLines} @@`,
      ...lines,
    ])
    .join('\n');
  return { patch: clip(whole, MAX_PATCH_CHARS), isPatchCut: whole.length > MAX_PATCH_CHARS };
}
