/** Reads what stands before a task's own words: Kiro's `2.1`, or spec-kit's `T004 [P] [US1]`. */
import type { Line } from './lines.ts';

type Label = {
  /** Its place in the list, such as `2.1`, or its spec-kit id. */
  number?: string | undefined;
  id?: string | undefined;
  isParallel: boolean;
  /** The item's first line without the label. */
  title: string;
};

const SPEC_KIT_ID = /^(\*\*|\[|~~)?(T-?\d{1,4}[a-z]?(?:[.-]\d{1,3}){0,3})(\*\*|\])?[:.]?(\*\*)?(?:\s+|$)/;
const NUMBER = /^(\*\*)?(\d{1,4}(?:(?:\.\d{1,3}){1,3}\.?|\.))\*?\s+/;
const TAGS = /^(?:(?:\*\*)?\[(?:P|US\d{1,3}[a-z]?)\](?:\*\*)?\s*){1,9}/;

export function readLabel({ body, ordinal, box }: Line): Label {
  const [label, opening, id, closing, lateClosing] = SPEC_KIT_ID.exec(body) ?? [];
  if (label && box) {
    const [tags = ''] = TAGS.exec(body.slice(label.length)) ?? [];
    const words = body.slice(label.length + tags.length);
    const isStillBold = opening === '**' && !closing && !lateClosing && !tags.includes('**');
    // Other tags may stand before [P], as in `[Setup] [P]`.
    const isParallel = /^(?:\W{0,3}\[[^\]]{1,30}\]){0,4}\W{0,3}\[P\]/.test(body.slice(label.length));
    return { id, number: id, isParallel, title: (isStillBold ? words.replace('**', '') : words) || body };
  }
  const [numbered, bold, number] = NUMBER.exec(body) ?? [];
  if (!numbered || !box) return { number: ordinal, isParallel: false, title: body };
  const words = body.slice(numbered.length);
  return {
    number: number?.replace(/\.$/, ''),
    isParallel: false,
    title: bold ? words.replace('**', '') : words,
  };
}
