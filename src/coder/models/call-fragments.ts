import * as z from 'zod';
import { parseJson } from '../../base/files.ts';
import type { Part } from './dialect.ts';

export const fragmentSchema = z.object({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
  /** Gemini puts a signature here, and needs it back in later requests. */
  extra_content: z.unknown().optional(),
});

type Fragment = z.infer<typeof fragmentSchema>;
type Draft = { index: Fragment['index']; id: string; name: string; json: string; extra?: unknown };

const isWhole = (json: string) => json.trimEnd().endsWith('}') && parseJson(z.unknown(), json) !== undefined;

function read({ index, id, function: call, extra_content }: Fragment): Draft {
  const given = call?.arguments ?? '';
  const json = typeof given === 'string' ? given : JSON.stringify(given);
  return { index, id: id ?? '', name: call?.name ?? '', json, extra: extra_content ?? undefined };
}

/** Finds the call that the fragment `next` continues. Undefined if the fragment begins a new call. */
function ownerOf(drafts: Draft[], next: Draft): Draft | undefined {
  const atIndex = drafts.filter(({ index }) => next.index == null || index === next.index);
  const sameId = next.id ? atIndex.findLast(({ id }) => id === next.id) : undefined;
  const last = sameId ?? atIndex.at(-1);
  // Only a name can begin a call, though an id may come just ahead of it.
  if (!next.name) return last && !sameId && next.id && isWhole(last.json) ? undefined : last;
  if (!last?.name) return last;
  if (next.name !== last.name || (next.id && last.id && !sameId)) return undefined;
  // Some servers repeat the name in each fragment.
  return isWhole(last.json) && (next.json.trim() || !sameId) ? undefined : last;
}

/**
 * Joins the streamed pieces of tool calls. OpenAI gives each call its own index, but compatible servers
 * put all at index 0, or leave out the index, the id or both.
 */
export function joinFragments(fragments: readonly Fragment[]): Part[] {
  const drafts: Draft[] = [];
  for (const next of fragments.map(read)) {
    const owner = ownerOf(drafts, next);
    if (!owner) drafts.push(next);
    else {
      owner.id ||= next.id;
      owner.name ||= next.name;
      owner.json += next.json;
      owner.extra ??= next.extra;
    }
  }
  return drafts
    .filter(({ name }) => name)
    .map(({ id, name, json, extra }) => ({ kind: 'call', call: { id, name, arguments: json }, extra }));
}
