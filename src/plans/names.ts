/** Gives each task its identity, and finds the task that a dependency names. */
import { createHash } from 'node:crypto';
import type { Draft } from './draft.ts';

const SLUG_LENGTH = 24;

/** Case, spacing, emphasis and a closing full stop make no other name. */
export const plainName = (name: string) =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[*`"“”]/g, '')
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/\.$/, '');

/** `T4` finds `T004`, and `task-7.1` finds `TASK-07.01`. */
const lookupKey = (name: string) => plainName(name).replace(/(?<!\d)0+(?=\d)/g, '');

const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 8);

export function idFromTitle(title: string): string {
  const plain = plainName(title);
  const words = plain.slice(0, SLUG_LENGTH).match(/[a-z\d]+/g) ?? [];
  return [...words, digest(plain)].join('-');
}

/**
 * A task with no id of its own is known by its title, so its details can be edited. The later of two with one title
 * is told apart by its heading and text, and failing that by a count. Ticked tasks take part, so a tick changes no id.
 */
export function identify(drafts: readonly Draft[]): { id: string; draft: Draft }[] {
  const uses = new Map<string, number>();
  function use(id: string): number {
    const n = (uses.get(id) ?? 0) + 1;
    uses.set(id, n);
    return n;
  }
  return drafts.map((draft) => {
    const id = draft.id ?? idFromTitle(draft.title);
    if (use(id) === 1) return { id, draft };
    const longer = `${id}-${digest(plainName(`${draft.source.heading} ${draft.text}`))}`;
    const n = use(longer);
    return { id: n === 1 ? longer : `${longer}-${n}`, draft };
  });
}

/** Returns a function that gives the places in `drafts` of all that have a name. Ids win over aliases and titles. */
export function nameFinder(drafts: readonly Draft[]): (name: string) => readonly number[] {
  function index(namesOf: (draft: Draft) => (string | undefined)[]) {
    const places = new Map<string, number[]>();
    for (const [n, draft] of drafts.entries()) {
      for (const key of new Set(namesOf(draft).flatMap((name) => (name ? lookupKey(name) : [])))) {
        const found = places.get(key);
        if (found) found.push(n);
        else places.set(key, [n]);
      }
    }
    return places;
  }
  const byId = index(({ id, name }) => [id, name]);
  const byAlias = index(({ aliases = [] }) => aliases);
  const byTitle = index(({ title }) => [title]);
  return (name) => {
    const key = lookupKey(name);
    const bare = key.replace(/^(tasks?[ -]?#?|#)(?=t?-?\d)/, '');
    return byId.get(key) ?? byAlias.get(key) ?? byTitle.get(key) ?? byId.get(bare) ?? byAlias.get(bare) ?? [];
  };
}
