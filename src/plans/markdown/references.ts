/** Splits a written list of dependencies, such as "T003, T005-T007 and the schema", into names. */
import type { Reference } from '../draft.ts';
import { plainName } from '../names.ts';

const NOTHING = /^(none|nothing|n\/a|no\b|[-–—]$)/i;
const RANGE = /^(?:tasks? )?(t-?)?(\d{1,4}) ?(?:[-–]|to|through) ?(?:t-?)?(\d{1,4})\b/i;
const LONGEST_RANGE = 32;
const LEADING_NUMBER = /^(?:(?:tasks? #?)?t-?\d+[a-z]?|tasks? #?\d+)(?:\.\d+)*\b/i;
const SPEC_KIT_ID = /^T\d{3}$/;

/** The numbers between a range's ends need not all exist. */
function rangeOf(name: string, ifUnknown: Reference['ifUnknown']): Reference[] | undefined {
  const [, prefix = '', from, to] = RANGE.exec(name) ?? [];
  const length = Number(to) - Number(from) + 1;
  if (!(length > 1 && length <= LONGEST_RANGE)) return undefined;
  return Array.from({ length }, (_, n) => ({
    name: `${prefix}${Number(from) + n}`,
    ifUnknown: n === 0 || n === length - 1 ? ifUnknown : 'ignore',
  }));
}

/** `titles` are the plan's, as `plainName` gives them. A title is never split, whatever it holds. */
export function toReferences(
  list: string,
  ifUnknown: Reference['ifUnknown'],
  titles: ReadonlySet<string>,
): Reference[] {
  const isTitle = (text: string) => titles.has(plainName(text));
  const split = (text: string, at: RegExp) => (isTitle(text) ? [text] : text.split(at));
  const isRunningText = ifUnknown !== 'refuse';
  const withoutRemarks = isRunningText && !isTitle(list) ? list.replace(/\([^()]*\)/g, '') : list;
  const names = withoutRemarks.trim().replace(/^\[(.*)\]$/, '$1');
  if (NOTHING.test(names) && !isTitle(names) && (isRunningText || !names.includes(' '))) return [];
  return split(names, /[,;]/)
    .flatMap((part) => split(part, / and | [&+] |(?<=\d)\/(?=T)/))
    .map((name) => name.trim())
    .filter((name) => name !== '')
    .flatMap((name) => {
      if (isTitle(name)) return { name, ifUnknown };
      // Running text may go on after the task's number, as in "T012 for the model".
      const [number = name] = (isRunningText && LEADING_NUMBER.exec(name)) || [];
      return (
        rangeOf(name, ifUnknown) ?? {
          name: number,
          ifUnknown: SPEC_KIT_ID.test(number) ? 'refuse' : ifUnknown,
        }
      );
    });
}
