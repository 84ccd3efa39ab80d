/** The line above the composer, and the bar below it. */
import { visibleWidth } from '@earendil-works/pi-tui';
import type { Status } from '../../socket/view.ts';
import { oneLine } from '../../ui/escape.ts';
import type { Colours } from '../../ui/terminal.ts';
import { formatCost } from '../../ui/usage.ts';
import { cut, padded, spread } from '../drawing/text.ts';

export const SPIN_MS = 120;

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MAX_QUEUED_SHOWN = 2;
const NEARLY_FULL = 0.8;

export function queuedLines({ queued }: Status, width: number, colours: Colours): string[] {
  const lines = queued.slice(0, MAX_QUEUED_SHOWN).map((text) => `  queued: ${oneLine(text)}`);
  if (queued.length > MAX_QUEUED_SHOWN) lines.push(`  and ${queued.length - MAX_QUEUED_SHOWN} more`);
  return lines.map((line) => colours.dim(cut(line, width)));
}

type Doing = { status: Status; flash: string; isAtEnd: boolean };

export function activityLine({ status, flash, isAtEnd }: Doing, width: number, colours: Colours): string {
  const isWaiting = status.requests.some(({ worker }) => worker === undefined);
  const spinner = colours.cyan(SPINNER.charAt(Math.floor(Date.now() / SPIN_MS) % SPINNER.length));
  const doing = isWaiting ? colours.yellow('Waiting for your answer') : `${spinner} ${oneLine(status.step)}`;
  const left = oneLine(flash) || (status.isBusy ? doing : '');
  const hint = colours.dim(status.isBusy && !flash ? 'Ctrl+C cancels ' : '');
  return spread(`  ${left}`, isAtEnd ? hint : colours.yellow('↓ more below: PageDown '), width);
}

function contextCell({ context }: Status, colours: Colours): string {
  if (!context) return 'context -';
  const share = context.used / context.limit;
  const text = `context ${Math.round(share * 100)}%`;
  return share >= NEARLY_FULL ? colours.yellow(text) : text;
}

/**
 * Draws the bar below the composer. In a narrow terminal the extras are dropped first, and then the model's
 * name is cut.
 */
export function statusBar(status: Status, width: number, colours: Colours): string {
  const { model, mode, usage, pages, profile, autonomy, title } = status;
  const dot = colours.dim(' · ');
  const facts = [
    mode === 'plan' ? colours.magenta.bold(mode) : colours.green(mode),
    contextCell(status, colours),
    usage.costUsd === null ? 'cost ?' : formatCost(usage.costUsd),
    pages > 0 ? colours.green('● web page open') : colours.dim('○ no web page'),
  ].join(dot);
  const name = cut(oneLine(model) || 'no model', Math.max(8, width - visibleWidth(facts) - 5));
  let bar = `  ${colours.bold(name)}${dot}${facts}`;
  for (const extra of [`autonomy ${autonomy}`, profile, title].map(oneLine).filter(Boolean)) {
    if (visibleWidth(bar + dot + extra) < width) bar += dot + colours.dim(extra);
  }
  return padded(bar, width);
}
