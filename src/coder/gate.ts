import type { Action } from '../base/action.ts';
import type { Autonomy } from '../config/coder.ts';
import { categoriesOf } from '../permissions/categories.ts';
import { type Decision, decide, type Rules } from '../permissions/decide.ts';
import type { Scope } from '../permissions/paths.ts';

export type Standing = Scope & { rules: Rules; autonomy: Autonomy; grants: ReadonlySet<string> };

/** `categories` is what a lasting yes would grant. */
export type Gated = Decision & { categories: string[] };

/** The user's rules come first, as in `auto`. Autonomy and grants settle only what no rule speaks of. */
export function gate(action: Action, { autonomy, grants, ...standing }: Standing): Gated {
  // The coder's own tools read only in the work folder and in skills, and which tools it may use is the autonomy's to say.
  const policy = { ...standing, repository: [], vouched: ['read', 'tool'] as const };
  const ruled = decide(action, { ...policy, strict: false });
  if (ruled.verdict !== 'allow') return { ...ruled, categories: [] };
  const isGranted = (category: string) =>
    autonomy === 'full' || grants.has(category) || (autonomy === 'edits' && category === 'edits');
  const categories = categoriesOf(action).filter((category) => !isGranted(category));
  if (categories.length === 0 || decide(action, { ...policy, strict: true }).verdict === 'allow')
    return { ...ruled, categories: [] };
  return { verdict: 'ask', reason: `it needs permission for ${categories.join(' and ')}`, categories };
}
