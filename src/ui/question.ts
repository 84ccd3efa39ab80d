import type { Dialog } from '../agents/dialog.ts';
import { oneLine } from './escape.ts';

/** Gives a line for each choice of a question, and none for any other request. */
export function renderChoices({ choices = [] }: Pick<Dialog, 'choices'>): string[] {
  return choices.map(({ label, description }, n) => {
    const detail = description === '' || description === label ? '' : ` (${description})`;
    return `  ${n + 1}. ${oneLine(label + detail)}`;
  });
}
