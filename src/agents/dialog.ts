import { createHash } from 'node:crypto';
import type { Action } from '../base/action.ts';

export type Choice = { label: string; description: string };

/** Something on a program's screen that waits for an answer. */
export type Dialog = {
  /** `other` is a sign-in, a warning, or a dialog that the adapter doesn't know. */
  kind: 'trust' | 'tool' | 'question' | 'other';
  /** What is asked, in words for a person. The text must not change while this dialog is open. */
  summary: string;
  /** What a yes would allow. Set only if the request was read whole, and is known to be the one on the screen. */
  action?: Action | undefined;
  /** What a question offers, in order. Set only if all of its choices are known. */
  choices?: Choice[] | undefined;
  /** Whether several of the choices may be taken. */
  multiple?: boolean | undefined;
  /** Distinguishes this request from an earlier one with the same summary. */
  serial?: string | number | undefined;
  /** When the dialog opened, in ms since the epoch, if the program reports that. */
  since?: number | undefined;
};

export const isYesOrNo = ({ kind }: Pick<Dialog, 'kind'>) => kind === 'tool' || kind === 'trust';

/** An id that stays the same while a dialog is open, and differs for the next dialog. */
export function dialogId({ kind, summary, action, serial, choices = [] }: Dialog): string {
  return createHash('sha1')
    .update(JSON.stringify([kind, summary, action, serial, ...choices.map(({ label }) => label)]))
    .digest('hex')
    .slice(0, 10);
}
