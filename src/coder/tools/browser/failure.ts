import { MusterError, toProblem } from '../../../base/error.ts';
import { clip } from '../bounds.ts';

const MAX_MESSAGE_CHARS = 500;

/**
 * Playwright's error log quotes elements with their values cut short, and a cut secret can't be blanked. So the log is
 * only matched against these patterns, and never shown.
 */
const CAUSES: [sign: RegExp, message: string, hint: string][] = [
  [/intercepts pointer events/, 'Another element covers it.', 'close what is in front of it first'],
  [/element is not (enabled|editable)/, 'It is disabled or read-only.', 'do what enables it first'],
  [/element is not visible/, 'It is not visible.', 'open what holds it, or use browser_wait'],
  [/did not find some options/, 'It has no such option.', "give an option's label or value"],
  [/Element is not an <input>/, 'It is not a text field.', 'choose a textbox'],
  [/Element is not a <select>/, 'It is not a <select>.', 'click it, then click the option'],
  [/Unknown key/, 'There is no such key.', 'keys are named like Enter, Tab, ArrowDown and Control+a'],
  [/ERR_CONNECTION_REFUSED/, 'Nothing listens at that address.', 'start the server, and check its port'],
  [/ERR_ABORTED/, 'The address was not loaded.', 'any reason is given above'],
  [/Download is starting/, 'That address is a download, and downloads are off.', 'web_fetch can read text'],
  [/(Page|Target) crashed/, 'The page crashed.', 'load it afresh with browser_open'],
  [/has been closed/, 'The page was closed.', 'use browser_open'],
];

export function explain(error: unknown, hide: (text: string) => string): { message: string; hint: string } {
  const { message, hint = 'choose a ref from the latest snapshot, or use browser_wait' } = toProblem(error);
  const cause = error instanceof MusterError ? undefined : CAUSES.find(([sign]) => sign.test(message));
  if (cause) return { message: cause[1], hint: cause[2] };
  const [first = ''] = hide(message).split('\n');
  return { message: clip(first.replace(/^\w+\.\w+: (Error: )?/, ''), MAX_MESSAGE_CHARS), hint };
}
