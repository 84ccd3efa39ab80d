/** Finds the element that a call names by ref, by text or by CSS selector. */
import type { Locator } from 'playwright-core';
import * as z from 'zod';
import { MusterError } from '../../../base/error.ts';
import { clip, oneLine } from '../bounds.ts';
import type { Tab } from './tab.ts';

const MAX_TARGET_CHARS = 1000;
const MAX_TITLE_CHARS = 80;

const words = z.string().min(1).max(MAX_TARGET_CHARS);

export const TARGET = {
  ref: words.nullish().describe('From the latest snapshot, such as e12'),
  text: words.nullish().describe('Else its text or label'),
  selector: words.nullish().describe('Else a CSS selector'),
};

export type Target = z.infer<z.ZodObject<typeof TARGET>>;

export const hasTarget = ({ ref, text, selector }: Target) => Boolean(ref ?? text ?? selector);

export function nameOf({ ref, text, selector }: Target): string {
  const name = ref ?? (text ? JSON.stringify(text) : selector);
  if (!name) throw new MusterError('usage', 'Name the element with ref, text or selector.');
  return clip(oneLine(name), MAX_TITLE_CHARS);
}

/**
 * Locates every match, of which there may be none. A field is matched by its label, since its text is what was typed.
 */
export async function matches({ page, refs }: Tab, target: Target, isField = false): Promise<Locator> {
  const { ref, text, selector } = target;
  if (ref) {
    const theirs = refs.resolve(ref);
    const found = theirs === undefined ? undefined : page.locator(`aria-ref=${theirs}`);
    // Playwright throws for a ref of a document that has gone.
    return found && (await found.count().catch(() => 0)) > 0 ? found : page.locator('css=:not(*)');
  }
  if (!text) return page.locator(`css=${selector ?? 'body'}`);
  const labelled = (exact: boolean) =>
    page.getByLabel(text, { exact }).or(page.getByPlaceholder(text, { exact }));
  const candidates = [true, false]
    .flatMap((exact) => [
      ...(isField ? [] : (['button', 'link'] as const)).map((role) =>
        page.getByRole(role, { name: text, exact }),
      ),
      ...(isField ? [] : [page.getByText(text, { exact })]),
      labelled(exact),
    ])
    .map((candidate) => candidate.filter({ visible: true }));
  for (const candidate of candidates) if ((await candidate.count()) > 0) return candidate;
  return page.getByText(text).filter({ visible: true });
}

export function noMatch(target: Target): MusterError {
  return new MusterError('failed', `Nothing on the page is ${nameOf(target)}.`);
}

/** Locates exactly one element, and throws if none or several match. */
export async function findOne(tab: Tab, target: Target, isField = false): Promise<Locator> {
  const found = await matches(tab, target, isField);
  const count = await found.count();
  if (count === 0) throw noMatch(target);
  if (count === 1) return found;
  throw new MusterError('failed', `${count} elements match ${nameOf(target)}.`, {
    hint: 'choose one by its ref',
  });
}
