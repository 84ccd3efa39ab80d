/** Lines that more than one command prints. */

import { nameKept } from '../base/text/kept-words.ts';
import { describeNothing } from '../base/text/landing-words.ts';
import { count, formatBytes, listed } from '../base/text/words.ts';
import type { KillResult } from '../fleet/kill/kill.ts';
import type { Landed } from '../fleet/landing/land.ts';
import type { Delivery } from '../fleet/messages/send.ts';
import { shortId } from '../git/refs.ts';
import { diffCell } from './agent-table.ts';
import { oneLine, visible } from './escape.ts';
import type { Colours } from './terminal.ts';

export function renderKept(kept: KillResult['kept']): string[] {
  return kept ? [`  kept for undo (${formatBytes(kept.bytes)}): ${oneLine(nameKept(kept))}`] : [];
}

export function renderKills(results: readonly KillResult[]): string[] {
  const killed = results.filter((result) => result.killed);
  const lines = killed.flatMap(({ name, snapshot, kept, left }) => [
    snapshot ? `Killed ${name}. Its unlanded work is saved as the snapshot ${snapshot}` : `Killed ${name}.`,
    ...renderKept(kept),
    ...left.map((thing) => `  left in place: ${thing}`),
  ]);
  if (killed.length > 0) lines.push('muster undo brings killed agents back.');
  return lines.map(visible);
}

export function renderLanding(landed: Landed, colours: Colours): string[] {
  const name = oneLine(landed.name);
  const into = oneLine(landed.into);
  if (landed.outcome === 'nothing') return [oneLine(describeNothing(landed))];
  const passed =
    landed.checks.length > 0
      ? `; passed ${oneLine(listed(landed.checks.map((check) => check.name)))}`
      : '; no check was run';
  const size = `${count(landed.files.length, 'file')}, ${diffCell(landed, colours)}${passed}`;
  const work = `${name}'s ${landed.partial ? 'chosen files' : 'work'}`;
  if (landed.outcome === 'dry-run') {
    return [
      `${work} would land on ${into}: ${size}. Nothing was changed.`,
      ...landed.files.map((file) => `  ${oneLine(file)}`),
    ];
  }
  return [
    `Landed ${work} on ${into}: ${count(landed.commits.length, 'commit')}, ${size}`,
    ...landed.commits.map(({ id, subject }) => `  ${colours.yellow(shortId(id))} ${oneLine(subject)}`),
    ...(landed.partial ? [`The rest is still ${name}'s work.`] : []),
  ];
}

export function renderDelivery({ name, delivered, confirmed }: Delivery): string[] {
  return delivered ? [confirmed ? `Sent to ${name}, which has taken it.` : `Sent to ${name}.`] : [];
}
