import type { Tally } from '../fleet/status/tally.ts';
import type { Printer } from '../ui/terminal.ts';
import type { JsonOption } from './app.ts';

/** The line has no colour, because a status bar and each shell's prompt want theirs in a different form. */
export function printTally(terminal: Printer, { json }: JsonOption, tally: Tally): void {
  const { needsYou, ...others } = tally;
  const parts = Object.entries({ [needsYou === 1 ? 'needs you' : 'need you']: needsYou, ...others })
    .filter(([, n]) => n > 0)
    .map(([words, n]) => `${n} ${words}`);
  if (json) terminal.json(tally);
  else if (parts.length > 0) terminal.print([parts.join(' · ')]);
}
