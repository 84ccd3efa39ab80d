/** Hides who made an attempt, since a model may favour its own kind. Authors sign comments, notes and file names. */
import path from 'node:path';
import type { Agent } from '../../state/record.ts';

export const HIDDEN = '[hidden]';

/** A shorter name is far more often an ordinary word or a variable. */
const SHORTEST_NAME = 3;

/** The other words with which some programs sign their work, by adapter. */
const SIGNATURES = new Map([
  ['claude', ['claude code', 'anthropic']],
  ['codex', ['openai', 'chatgpt']],
  ['cursor-agent', ['cursoragent']],
]);

function namesOf({ name, model, program, worktree_path, branch_name, session }: Agent): string[] {
  const [executable = ''] = model.split(' ');
  return [
    ...[name, worktree_path, path.basename(worktree_path), branch_name, session],
    ...[model, path.basename(executable), program.adapter ?? ''],
    ...[program.model ?? '', path.basename(program.model ?? '')],
    ...(SIGNATURES.get(program.adapter ?? '') ?? []),
  ];
}

/** Whether two adjacent characters belong to one word. A capital after a small letter starts a new one. */
const areJoined = (pair: string) => /^(\p{L}\p{Ll}|\p{Lu}\p{Lu})$/u.test(pair);

/** Replaces each of `names` that stands as a word of its own, in any case, as in `ava_test` and `testAva`. */
function replaceNames(text: string, names: readonly string[], replace: (name: string) => string): string {
  if (names.length === 0) return text;
  const longestFirst = names.toSorted((a, b) => b.length - a.length);
  const escaped = longestFirst.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return text.replace(new RegExp(escaped.join('|'), 'gi'), (found, start: number) => {
    const isInsideWord = [start, start + found.length].some(
      (edge) => edge > 0 && areJoined(text.slice(edge - 1, edge + 1)),
    );
    return isInsideWord ? found : replace(found);
  });
}

/** The lines of a patch that show the target's own code. */
const targetLines = (patch: string) =>
  patch
    .split('\n')
    .filter((line) => /^( |-(?!-- ))/.test(line))
    .join('\n');

/**
 * Returns a function that hides the names and programs of all the `agents` in any text. A name that the target's own
 * lines in the `patches` use, as code may use `max`, is left alone: it tells nothing, and the code needs it.
 */
export function anonymiser(agents: readonly Agent[], patches: readonly string[]): (text: string) => string {
  const all = agents.flatMap(namesOf).map((name) => name.toLowerCase());
  const names = new Set(all.filter((name) => name.length >= SHORTEST_NAME));
  replaceNames(patches.map(targetLines).join('\n'), [...names], (found) => {
    names.delete(found.toLowerCase());
    return found;
  });
  return (text) => replaceNames(text, [...names], () => HIDDEN);
}
