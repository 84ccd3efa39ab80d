/**
 * Tells from a program's own error or dialog that a provider's usage limit has stopped it. What its model said is never
 * read, since a model may talk about limits.
 */
import type { Dialog } from './dialog.ts';
import type { Outcome } from './outcome.ts';

/** `resets` is when the limit lifts, in the program's words, such as "3pm (Europe/Paris)". Null if it doesn't say. */
export type UsageLimit = { resets: string | null };

const LIMIT = new RegExp(
  [
    /usage limit|usage exceeded/,
    /\b(hit|reached) your (?!context|fast)[\w' -]{0,30}(limit|spend cap)/,
    /\b(\d+-hour|session|daily|weekly|monthly|spend) limit (reached|exceeded)/,
    /(?<!disk )quota exceeded|(exceeded|exhausted) your (\w+ )?quota|quota will reset/,
    /out of (extra usage|(usage )?credits)|credit balance is too low|insufficient.(quota|balance)/,
  ]
    .map(({ source }) => `(?:${source})`)
    .join('|'),
  'i',
);

/** The time runs to the end of its sentence or clause. */
const RESETS =
  /\b(?:resets?|try again|regain access|continuing automatically|retrying)(?: at| on| (?=in|after))? ?((?:in |after |[a-z]{3,9},? )?\d.{0,50}?) ?(?:\.(?: |$)|[·;\]\n]|$)/i;

type Report = {
  outcome: Outcome;
  detail?: string | undefined;
  request?: Pick<Dialog, 'kind' | 'summary'> | undefined;
};

export function usageLimitOf({ outcome, detail, request }: Report): UsageLimit | undefined {
  if (outcome === 'finished' || outcome === 'interrupted') return undefined;
  const text = [detail, request?.kind === 'other' ? request.summary : undefined].find(
    (each) => each !== undefined && LIMIT.test(each),
  );
  return text === undefined ? undefined : { resets: RESETS.exec(text)?.[1] ?? null };
}

export const describeLimit = ({ resets }: UsageLimit) => `usage limit${resets ? `, resets ${resets}` : ''}`;
